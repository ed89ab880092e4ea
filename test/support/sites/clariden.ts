import * as fs from 'node:fs';
import { installFile, nameHost, NODES, reshapeSlurm } from '../guides';
import { busyboxFolder } from '../images';
import { asRoot } from '../lab';
import { CSCS_REPORT } from '../quotas';
import { mountArea } from './areas';

export const USER = 'cert-user';
export const SCRATCH = `/iopsstor/scratch/cscs/${USER}`;
export const IMAGE = '/capstor/store/cscs/swissai/infra01/pretrain.sqsh';

const NEEDS_ACCOUNT = `function slurm_job_submit(job)
  if job.account then return slurm.SUCCESS end
  slurm.log_user("you must specify a project account (-A <account>)")
  return slurm.ERROR
end
function slurm_job_modify() return slurm.SUCCESS end`;

/** CSCS's cluster behind Ela. The Container Engine and `quota` are stand-ins. */
export async function shapeLikeClariden(): Promise<void> {
  // The laptop can't even resolve the login host.
  await nameHost('ela.cscs.ch', 'gateway');
  await nameHost('clariden.alps.cscs.ch', 'login', 'gateway');
  await asRoot(
    'login',
    `sacctmgr -i add account infra01,infra01-0; sacctmgr -i add user $1 account=infra01,infra01-0
     sacctmgr -i modify user $1 set defaultaccount=infra01; sacctmgr -i delete user $1 account=science`,
    USER,
  );
  await reshapeSlurm({
    nodeNames: { ggpu101: 'nid006554', 'runner-01': 'nid006555' },
    gpuTypes: { a100: '', rtx: '' },
    lines: [
      'NodeName=nid[006554-006555] CPUs=288 RealMemory=460000 Gres=gpu:2',
      'PartitionName=normal Nodes=ALL MaxTime=12:00:00 OverSubscribe=EXCLUSIVE Default=YES',
      'PartitionName=debug Nodes=ALL MaxTime=1:30:00 OverSubscribe=EXCLUSIVE',
    ],
    submitRules: NEEDS_ACCOUNT,
  });
  await Promise.all([
    mountArea(`/users/${USER}`, USER, `/home/${USER}`),
    mountArea(SCRATCH, USER),
    mountArea(`/capstor/scratch/cscs/${USER}`, USER),
    mountArea(IMAGE, 'root', await busyboxFolder()),
    ...['login', ...NODES].map((host) =>
      asRoot(host, `sed -i 's|/home/${USER}|/users/${USER}|' /etc/passwd`),
    ),
    installFile('/etc/profile.d/cscs.sh', `export SCRATCH=${SCRATCH}\n`),
    installFile('/usr/local/bin/srun', fs.readFileSync('test/lab/standIns/pyxis.sh', 'utf8')),
  ]);
  const report = CSCS_REPORT.replace('/vast/users/cscs/', '/users/').replaceAll('researcher', USER);
  await installFile('/usr/local/bin/quota', `#!/bin/sh\ncat <<'END'\n${report}END\n`, ['gateway']);
}
