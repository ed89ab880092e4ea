import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { eventually } from './eventually';
import type { EditorWindow } from './window';

const SOCKET = `${process.env.HPC_LAB}/probe`;

/** Adds a second extension to the host that ours runs in. */
export async function installProbe(editor: EditorWindow): Promise<void> {
  await editor.install('test/bench/probe');
  // The host before the reload may have left a dead socket.
  await eventually('the probe answers', async () => (await probe('ping')) === 0);
}

type Measure =
  'ping' | 'startWatching' | 'stopWatching' | 'longestGap' | 'activation' | 'listJobs' | 'submit';

export async function probe(name: Measure): Promise<number> {
  const socket = connect(SOCKET);
  socket.write(`${name}\n`);
  return Number(await text(socket));
}

/** The longest that the host's own work held up the probe's timer, in milliseconds. */
export async function longestStall(work: () => Promise<unknown>): Promise<number> {
  await probe('startWatching');
  await work();
  // Sharing and recording go on after the view is drawn.
  await setTimeout(2000);
  return probe('stopWatching');
}
