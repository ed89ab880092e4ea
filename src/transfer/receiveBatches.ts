import { sum } from '../base/units';
import { fetchBatch, type FetchedBatch } from './fetch';
import { receiveLarge, storeSmall, type DownloadFile } from './receive';
import { fewAtATime, weightOf, type Piece, type Transfer } from './transfer';

/** Fetches each batch in one request. `onFailure` may throw, which ends it all. */
export async function receiveBatches(
  transfer: Transfer,
  batches: Iterable<DownloadFile[]>,
  onFailure: (file: DownloadFile, error: unknown) => void,
): Promise<void> {
  function* pieces(): Generator<Piece<FetchedBatch<DownloadFile>>> {
    for (const batch of batches) yield { bytes: weightOf(batch), command: fetchBatch(batch) };
  }

  async function receive({ files, contents }: FetchedBatch<DownloadFile>): Promise<void> {
    const [first, second] = files;
    if (contents) {
      await fewAtATime([...contents], ([file, content]) =>
        storeSmall(file, content).catch((error: unknown) => onFailure(file, error)),
      );
      transfer.advance({ bytes: sum(files.map(({ size }) => size)), files: files.length });
    } else if (second) {
      // Halving finds the file that spoilt the batch in a few requests.
      for (const half of [files.slice(0, files.length >> 1), files.slice(files.length >> 1)]) {
        await receive(await transfer.run(fetchBatch(half)));
      }
    } else if (first) {
      await receiveLarge(transfer, first).catch((error: unknown) => onFailure(first, error));
    }
  }

  for await (const batch of transfer.pipeline(pieces())) await receive(batch);
}
