// Shapes the lab like a real site, and starts as its new users do. Nothing here is undone, so a
// file that uses it needs a lab of its own.
import { appendFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { eventually } from './eventually';
import { asRoot } from './lab';
import { EditorWindow } from './window';

export const NODES = ['ggpu101', 'runner-01'] as const;
const SLURM_HOSTS = ['login', ...NODES];
const ADDRESSES = { login: '10.77.0.2', gateway: '10.77.0.3' };

/** Makes a site's real host name lead to one of the lab's hosts, from the laptop or the gateway. */
export async function nameHost(
  hostName: string,
  host: keyof typeof ADDRESSES,
  from: 'laptop' | 'gateway' = 'laptop',
): Promise<void> {
  const line = `${ADDRESSES[host]} ${hostName}`;
  if (from === 'gateway') await asRoot(from, 'echo "$1" >>/etc/hosts', line);
  else appendFileSync(path.join(process.env.HPC_LAB!, 'laptop-hosts'), `${line}\n`);
}

/** Writes a file that anyone may read and run, such as a site's own command. */
export async function installFile(
  file: string,
  text: string,
  hosts: readonly string[] = SLURM_HOSTS,
): Promise<void> {
  const script = 'printf %s "$2" | install -D /dev/stdin "$1"';
  await Promise.all(hosts.map((host) => asRoot(host, script, file, text)));
}

export interface SlurmShape {
  /** Lines of slurm.conf. They replace all of the lab's that have the same first key. */
  readonly lines?: readonly string[];
  /** New names for nodes. `asRoot` still takes the old ones. */
  readonly nodeNames?: Partial<Record<(typeof NODES)[number], string>>;
  /** New names for the GPU types `a100` and `rtx`. An empty one leaves the GPUs without a type. */
  readonly gpuTypes?: Partial<Record<'a100' | 'rtx', string>>;
  /** The site's rules for new jobs, as the text of a job_submit.lua. */
  readonly submitRules?: string;
}

/** Starts Slurm afresh in another shape, and waits until its nodes take jobs. */
export async function reshapeSlurm(shape: SlurmShape): Promise<void> {
  const { nodeNames = {}, gpuTypes = {}, submitRules } = shape;
  const lines = [...(shape.lines ?? []), ...(submitRules ? ['JobSubmitPlugins=lua'] : [])];
  if (submitRules) await installFile('/etc/slurm/job_submit.lua', submitRules, ['login']);

  const edits = [
    ...lines.map((line) => `/^${line.split('=')[0]}=/d`),
    ...Object.entries(nodeNames).map(([old, name]) => `s/${old}/${name}/g`),
    ...Object.entries(gpuTypes).flatMap(([old, type]) => [
      `s/gpu:${old}:/gpu:${type && `${type}:`}/`,
      `s/ Type=${old}/${type && ` Type=${type}`}/`,
    ]),
  ];
  // gres.conf has NodeName lines too, which must stay.
  const script = `sed -i "$1" /etc/slurm/slurm.conf /etc/hosts
    sed -i "$(grep -v '/d$' <<<"$1")" /etc/slurm/gres.conf
    echo "$2" >>/etc/slurm/slurm.conf
    hostname "$(hostname | sed "$1")"
    daemon=$(cat /run/slurmd.pid /run/slurmctld.pid 2>/dev/null || true)
    kill -9 "$daemon"
    while kill -0 "$daemon" 2>/dev/null; do sleep 0.1; done
    rm -rf /var/spool/slurm/*`;
  await Promise.all(
    SLURM_HOSTS.map((host) => asRoot(host, script, edits.join('\n'), lines.join('\n'))),
  );

  await asRoot('login', 'slurmctld -i');
  await Promise.all(NODES.map((node) => asRoot(node, 'slurmd')));
  await eventually('the nodes are idle', async () => {
    const states = await asRoot('login', 'sinfo -h -N -o %T | sort -u');
    return states === 'idle';
  });
}

/** An editor with no cluster, on a laptop that has a key but no SSH config and knows no host. */
export async function openFirstEditor(
  ...options: Parameters<typeof EditorWindow.open>
): Promise<EditorWindow> {
  for (const name of ['config', 'known_hosts']) rmSync(path.join(homedir(), '.ssh', name));
  const editor = await EditorWindow.open(...options);
  await editor.widenSidebar(480);
  return editor;
}

export interface NewCluster {
  /** The start of the site's name in the list. */
  readonly site: string | RegExp;
  /** Which of the site's clusters, if it has several. */
  readonly cluster?: string | RegExp;
  /** For a site that publishes none. */
  readonly hostName?: string;
  readonly user: string;
}

/** Clicks through Add Cluster, up to the first login's own questions. */
export async function addCluster(editor: EditorWindow, answers: NewCluster): Promise<void> {
  await editor.showSidebar('HPC');
  await editor.view('Clusters').getByRole('button', { name: 'Add Cluster' }).last().click();
  await editor.pick(answers.site);
  if (answers.cluster) {
    // The list of sites names their clusters too.
    await editor.quickInput.getByPlaceholder('Which cluster?').waitFor();
    await editor.pick(answers.cluster);
  }
  if (answers.hostName) await editor.answer("The login node's host name", answers.hostName);
  await editor.answer(/\b(user name|name of your|Your name)\b/, answers.user);
  await editor.dialog.getByRole('button', { name: 'Add Line' }).click();
}

/** Accepts the key of a host that the laptop meets for the first time. */
export async function trustHost(editor: EditorWindow, hostName: string): Promise<void> {
  const question = editor.dialog.filter({ hasText: hostName });
  await question.getByRole('button', { name: 'Trust' }).click();
}
