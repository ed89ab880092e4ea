import { makeScratch, publishPackages } from '../builds';
import { installFile, nameHost, NODES, reshapeSlurm } from '../guides';
import { busyboxImage } from '../images';
import { asRoot, onLogin } from '../lab';
import { mountArea } from './areas';

export const SCRATCH = '/scratch/usr/researcher';

/** GWDG's GPU cluster. `show-quota` is a stand-in, and micromamba plays a Mambaforge's mamba. */
export async function shapeLikeGrete(): Promise<void> {
  for (const name of ['glogin-gpu.hpc.gwdg.de', 'glogin9.hlrn.de']) await nameHost(name, 'login');
  await reshapeSlurm({
    nodeNames: { ggpu101: 'ggpu111', 'runner-01': 'ggpu02' },
    gpuTypes: { a100: 'A100', rtx: '2g.10gb' },
    lines: [
      'NodeName=ggpu111 CPUs=16 RealMemory=64000 Gres=gpu:A100:2 Features=inet',
      'NodeName=ggpu02 CPUs=8 RealMemory=32000 Gres=gpu:2g.10gb:2',
      'PartitionName=grete:shared Nodes=ggpu111 MaxTime=2-00:00:00 Default=YES',
      'PartitionName=grete:interactive Nodes=ggpu02 MaxTime=12:00:00',
    ],
  });
  await Promise.all([
    busyboxImage(),
    makeScratch().then(publishPackages),
    mountArea(SCRATCH, 'researcher'),
  ]);
  // Only a terminal's .bashrc knows of this installation.
  await onLogin(
    `install -D /usr/local/bin/micromamba "$1/bin/mamba"; mkdir "$1/conda-meta" .conda
     echo "$1" >.conda/environments.txt; echo '. ~/.bashrc' >.bash_profile; : >.ssh/authorized_keys
     printf '[[ $- == *i* ]] || return\\nPATH=%s/bin:$PATH\\n' "$1" >.bashrc`,
    `${SCRATCH}/mambaforge`,
  );
  const hideInModule = 'cd /usr/local/bin; rm micromamba; mkdir /opt/bin; mv apptainer /opt/bin';
  await Promise.all([
    ...['login', ...NODES].map((host) => asRoot(host, hideInModule)),
    installFile(
      '/etc/environment-modules/modules/apptainer',
      '#%Module\nprepend-path PATH /opt/bin\n',
    ),
    installFile('/etc/profile.d/gwdg.sh', 'export SBATCH_EXPORT=none\n'),
    installFile('/usr/local/bin/show-quota', '#!/bin/sh\necho "HOME: 12 of 60 GiB"\n'),
    asRoot('ggpu101', '/usr/sbin/sshd'),
  ]);
}
