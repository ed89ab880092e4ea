// The program that keeps one app's port. Its argument is the file with the apps' records.
import { readFile } from 'node:fs/promises';
import { sleep } from '../../../base/async';
import { ifExists } from '../../../base/files';
import { keepPort } from './keep';

const CHECK_MS = 2000;
const FIRST_CHECKS_MS = 100;
/** For the window that started it to dial. */
const START_MS = 60_000;
/** For that window to put it on record. */
const RECORD_MS = 20_000;
/** Only a window learns that a job has ended, and there may never be another. */
const ALONE_MS = 24 * 60 * 60_000;

async function run(records: string): Promise<void> {
  const { localPort, keeper, seenAt } = await keepPort();
  process.send?.({ localPort, keeper }, () => undefined);
  const isOnRecord = (): Promise<boolean> =>
    ifExists(readFile(records, 'utf8')).then(
      (text = '') => text.includes(keeper.proof),
      () => true,
    );
  const startedAt = Date.now();
  let wasOnRecord = false;
  let dialledAt: number | undefined;
  for (;;) {
    await sleep(wasOnRecord ? CHECK_MS : FIRST_CHECKS_MS);
    const aloneMs = Date.now() - (seenAt() ?? startedAt);
    if (aloneMs > (seenAt() === undefined ? START_MS : ALONE_MS)) return;
    if (seenAt() === undefined) continue;
    dialledAt ??= Date.now();
    // A window that is still here may never learn that the record has gone, as after Remove All.
    if (await isOnRecord()) wasOnRecord = true;
    else if (wasOnRecord || aloneMs > CHECK_MS || Date.now() - dialledAt > RECORD_MS) return;
  }
}

void run(process.argv[2] ?? '').finally(() => process.exit());
