import type { Job } from '../../src/slurm/job';
import { eventually } from './eventually';
import { jobField, onLogin, untilState, wrapProgram } from './lab';

/** Submits as from a terminal: the script is saved in the home folder under `name`. */
export function sbatchScript(name: string, body: string, ...options: string[]): Promise<string> {
  return onLogin(
    `printf '#!/bin/bash\\n%s\\n' "$2" >"$1"; sbatch --parsable "\${@:3}" "$1"`,
    name,
    body,
    ...options,
  );
}

/** Accounting learns of a job's end and of its folder apart, each some seconds late. */
export async function untilAccounted(ids: string[], tasks = ids.length): Promise<void> {
  await eventually('accounting has them', async () => {
    const rows = await onLogin('sacct -nXP -j "$1" -o State,WorkDir', ids.join());
    return rows.match(/^(COMPLETED|FAILED)\|\//gm)?.length === tasks;
  });
}

/** Lets a held job with `--output=out/%j` run, and returns its log. */
export async function releasedOutput(jobId: string): Promise<string> {
  await onLogin('scontrol release "$1"', jobId);
  await untilState(jobId, 'COMPLETED');
  return onLogin('cd "$1"; cat "out/$2"', await jobField(jobId, 'WorkDir'), jobId);
}

/** Makes sbatch wait, from the next login on, so that a test can act while it runs. */
export async function holdSbatch() {
  await wrapProgram(
    'sbatch',
    'touch ~/started; until [[ -e ~/go ]]; do sleep 0.1; done; exec /usr/bin/sbatch "$@"',
  );
  return {
    untilRunning: () => eventually('sbatch runs', () => onLogin('ls started')),
    release: () => onLogin('touch go'),
  };
}

/** As where MinJobAge has passed, for which Slurm itself would take a minute. */
export function forgetEndedJobs(): Promise<void> {
  return wrapProgram('squeue', 'exec /usr/bin/squeue "${@/--states=all/--all}"');
}

/** sacct as it answers at a site with no accounting storage. */
export function disableAccounting(): Promise<void> {
  return wrapProgram(
    'sacct',
    `sed /^AccountingStorage/d /etc/slurm/slurm.conf >~/plain.conf
     SLURM_CONF=~/plain.conf exec /usr/bin/sacct "$@"`,
  );
}

/** Stands in for nvidia-smi on a node that doesn't hide other jobs' GPUs. */
export function installNvidiaSmi(): Promise<void> {
  return wrapProgram(
    'nvidia-smi',
    `[[ $* == *=index,uuid,utilization.gpu,memory.used,memory.total,name* && $* == *csv,noheader,nounits* ]] || exit 2
     echo "0, GPU-a, $((80 + RANDOM % 15)), 30720, 40960, NVIDIA A100"
     echo "1, GPU-b, $((20 + RANDOM % 15)), 10240, 40960, NVIDIA A100"`,
  );
}

export function aJob(changes: Partial<Job> = {}): Job {
  return {
    id: '7',
    rawId: changes.id ?? '7',
    name: 'train',
    state: 'RUNNING',
    reason: null,
    partition: 'gpu',
    nodes: ['n1'],
    batchHost: 'n1',
    cpus: 1,
    gpus: 0,
    secondsUsed: 300,
    secondsLeft: 3300,
    submitTime: 1000,
    startTime: 61_000,
    exitCode: null,
    workDir: '/work',
    command: '',
    logPattern: 'x',
    ...changes,
  };
}

/** With the options of Snakemake's Slurm executor. `job` is as in `align_wildcards_s1`. */
export function asSnakemake(job: string, body: string, ...options: string[]): Promise<string> {
  return onLogin(
    'mkdir -p rnaseq; cd rnaseq; sbatch --parsable "${@:2}" -D "$PWD" --wrap="$1"',
    body,
    ...['--job-name', '3f2b8c1e-9d4a-4c6b-8e1f-0a2b3c4d5e6f', '--output', '%j.log'],
    ...['--export=ALL', '--comment', `rule_${job}`],
    ...options,
  );
}

/** As Nextflow does: from a task's own folder. `task` is as in `ALIGN_(1)`. */
export function asNextflow(task: string, ...options: string[]): Promise<string> {
  return onLogin(
    `sum=$(md5sum <<<"$1"); folder=variants/work/\${sum:0:2}/\${sum:2:30}; mkdir -p "$folder"; cd "$folder"
     printf '#!/bin/bash\\n#SBATCH -J nf-%s\\n#SBATCH -o %s/.command.log\\nsleep 600\\n' "$1" "$PWD" >.command.run
     sbatch --parsable "\${@:2}" .command.run`,
    task,
    ...options,
  );
}
