import type { Cluster } from '../../cluster/cluster';
import type { RunContext } from '../runs/context';
import { submit } from '../submit/submit';
import type { Submitted } from '../submit/submitter';

const SCRIPT = Buffer.from(`#!/bin/bash
#SBATCH --job-name=hello
#SBATCH --time=5

echo "Hello from $(hostname). This cluster is ready for your own scripts."
`);

/** Modest values for the options that a site requires, but for the time and the partition. */
function requiredOptions({ site }: Cluster, account: string | undefined): string[] {
  const values: Record<string, string | undefined> = {
    account,
    ntasks: '1',
    nodes: '1',
    mem: '2G',
  };
  const required = site.slurm.requiredOptions.flatMap((names) => {
    const name = [names].flat().find((option) => values[option] !== undefined);
    return name === undefined ? [] : name;
  });
  return [...new Set([...required, 'account'])].flatMap((name) =>
    values[name] === undefined ? [] : `--${name}=${values[name]}`,
  );
}

/** Submits a job that says hello, to show that everything works. */
export async function submitTestJob(
  context: RunContext,
  cluster: Cluster,
  account: string | undefined,
): Promise<Submitted> {
  await cluster.connect();
  const sbatchArgs = requiredOptions(cluster, account);
  if (cluster.site.slurm.requiredOptions.includes('partition')) {
    const [partition] = await cluster.partitions.refresh();
    if (partition) sbatchArgs.push(`--partition=${partition.name}`);
  }
  const file = {
    folder: { name: 'test-job', uri: 'hpc-workbench:test-job' },
    path: 'hello.sbatch',
    size: SCRIPT.length,
    read: () => Promise.resolve(SCRIPT),
  };
  return submit(context, cluster, file, { sbatchArgs });
}
