// The tests' own way into the lab. It bypasses SSH and the product, so it can vouch for both.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as path from 'node:path';
import { eventually } from './eventually';

export const hasLab = Boolean(process.env.HPC_LAB);
export const HOME = '/home/researcher';

/** Runs a program on the laptop, and returns what it printed without the last line end. */
export function exec(argv: string[], input = '', env = process.env): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(argv[0]!, argv.slice(1), { env, maxBuffer: 1e8 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout.replace(/\n$/, '')),
    );
    child.stdin!.on('error', () => undefined).end(input);
  });
}

/** The id of the process that holds a host's namespaces open. */
export function holderOf(host: string): string {
  return readFileSync(path.join(process.env.HPC_LAB!, 'hosts', host), 'utf8').trim();
}

/** As test/lab/on.sh, less two processes, since tests poll through this. */
function on(host: string, ...argv: string[]): Promise<string> {
  const enter = ['nsenter', `--target=${holderOf(host)}`, '--mount', '--net', '--uts', '--ipc'];
  const env = { PATH: '/usr/sbin:/usr/bin', HOME: '/root', LANG: 'C.UTF-8' };
  return exec([...enter, ...argv], '', env);
}

export function asRoot(host: string, script: string, ...args: string[]): Promise<string> {
  return on(host, 'bash', '--norc', '-ec', script, 'lab', ...args);
}

export function asUser(user: string, script: string, ...args: string[]): Promise<string> {
  const become = ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups', '--reset-env'];
  return on('login', ...become, 'bash', '--norc', '-ec', `cd; ${script}`, 'lab', ...args);
}

export function onLogin(script: string, ...args: string[]): Promise<string> {
  return asUser('researcher', script, ...args);
}

export function sbatch(...args: string[]): Promise<string> {
  return onLogin('sbatch --parsable --wrap "sleep 600" "$@"', ...args);
}

export function jobField(jobId: string, field: string): Promise<string> {
  return onLogin('squeue -h -t all -j "$1" -O "$2:"', jobId, field);
}

export async function untilState(jobId: string, state: string): Promise<void> {
  await eventually(
    `job ${jobId} is ${state}`,
    async () => (await jobField(jobId, 'State')) === state,
  );
}

/** Every job that Slurm remembers under a name, ended or not. */
export async function jobsNamed(name: string): Promise<string[]> {
  return (await onLogin('squeue -h -t all -n "$1" -o %i', name)).match(/\S+/g) ?? [];
}

export async function liveJobs(): Promise<string[]> {
  return (await onLogin('squeue -h --me -t PD,R -o %i')).match(/\S+/g) ?? [];
}

export async function emptyQueue(): Promise<void> {
  await asRoot('login', 'squeue -h -o %i | sed "s/[_+].*//" | uniq | xargs -r scancel -Q');
  await eventually('the queue is empty', async () => !(await asRoot('login', 'squeue -h')));
}

/** How many lines of a host's sshd log match. */
export async function sshdLogCount(pattern: string, host = 'login'): Promise<number> {
  return Number(await asRoot(host, 'grep -cE "$1" /var/log/sshd.log || true', pattern));
}

/** A script that kills a user's SSH sessions on its host, as a dropped connection does. */
function sessionKiller(user: string): string {
  return `for id in $(pgrep -u ${user} -x "sshd(-session)?" --ns $$ --nslist uts); do kill -9 "$id"; done`;
}

export const KILL_SESSIONS = sessionKiller('researcher');

export async function killSessions(user: string, host = 'login'): Promise<void> {
  await asRoot(host, sessionKiller(user));
}

/** Puts a wrapper before a program on the researcher's PATH, from their next login on. */
export async function wrapProgram(name: string, body: string): Promise<void> {
  await onLogin(
    `mkdir -p bin; printf '#!/bin/bash\\n%s\\n' "$2" >"bin/$1"; chmod +x "bin/$1"
     echo 'PATH=~/bin:$PATH' >.bash_profile`,
    name,
    body,
  );
}

export async function resetHome(): Promise<void> {
  await asRoot('login', `find ${HOME} -mindepth 1 -maxdepth 1 ! -name .ssh -exec rm -rf {} +`);
}

/** On any host, since they all share one list of processes. */
export function isRunning(commandLine: string): Promise<boolean> {
  return exec(['pgrep', '-fx', commandLine]).then(Boolean, () => false);
}

export async function hostKeyFingerprint(): Promise<string> {
  return (await asRoot('login', 'ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key')).split(' ')[1]!;
}

export async function whileControllerHangs(work: () => Promise<unknown>): Promise<void> {
  await asRoot('login', 'kill -STOP "$(</run/slurmctld.pid)"');
  try {
    await work();
  } finally {
    await asRoot('login', 'kill -CONT "$(</run/slurmctld.pid)"');
  }
}
