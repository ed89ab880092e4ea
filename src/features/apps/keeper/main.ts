// The program that keeps one app's port. Its argument is the file with the apps' records.
import { readFile } from 'node:fs/promises';
import { sleep } from '../../../base/async';
import { ifExists } from '../../../base/files';
import { keepPort } from './keep';

const CHECK_MS = 2000;
/** For its record to be written. */
const START_MS = 60_000;
/** Only a window learns that a job has ended, and there may never be another. */
const ALONE_MS = 24 * 60 * 60_000;

async function run(records: string): Promise<void> {
  const { localPort, keeper, hasWindow } = await keepPort();
  process.send?.({ localPort, keeper }, () => undefined);
  const isOnRecord = (): Promise<boolean> =>
    ifExists(readFile(records, 'utf8')).then(
      (text = '') => text.includes(keeper.proof),
      () => true,
    );
  let [seenAt, patienceMs] = [Date.now(), START_MS];
  while (Date.now() - seenAt < patienceMs) {
    await sleep(CHECK_MS);
    if (hasWindow()) [seenAt, patienceMs] = [Date.now(), ALONE_MS];
    else if (await isOnRecord()) patienceMs = ALONE_MS;
    else if (patienceMs === ALONE_MS) return;
  }
}

void run(process.argv[2] ?? '').finally(() => process.exit());
