import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { CHUNK_BYTES, onDisk } from '../../../src/remote/transfer/disk';
import { scratchFolder } from '../../support/helpers';

describe('a file on disk', () => {
  const at = scratchFolder();

  async function bytesRead(listed: number, actual: number, scratch?: Buffer): Promise<number> {
    writeFileSync(at('file'), Buffer.alloc(actual));
    let total = 0;
    for await (const chunk of onDisk(at('file'), listed).read(0, scratch)) total += chunk.length;
    return total;
  }

  for (const size of [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 2 * CHUNK_BYTES]) {
    it(`that was listed at ${size} bytes shows that it has grown since`, async () => {
      for (const scratch of [undefined, Buffer.alloc(CHUNK_BYTES)]) {
        assert.equal(await bytesRead(size, size, scratch), size);
        assert.equal(await bytesRead(size, size + 1, scratch), size + 1);
      }
    });
  }
});
