import assert from 'node:assert/strict';
import { checksumOf } from '../../src/transfer/checksum';
import { SeenVersions } from '../../src/workflows/files/seenVersions';
import { examples } from '../support/helpers';

describe('a save', () => {
  const seen = { checksum: '1 10', size: 10, modifiedMs: 1000 };
  it('expects a later reading only once the editor shows it', () => {
    const versions = new SeenVersions();
    const later = { ...seen, checksum: checksumOf([Buffer.from('new')]) };
    versions.note('file', seen);
    for (const [text, expected] of [
      ['old, edited', seen],
      ['new', later],
    ] as const) {
      versions.noteReading('file', later);
      versions.noteText('file', () => text);
      assert.equal(versions.expected('file'), expected);
    }
  });

  describe('checks for changes, unless the editor has asked about them', () => {
    examples(
      (look: { size: number; modifiedMs: number }) => {
        const versions = new SeenVersions();
        versions.note('file', seen);
        versions.noteLook('file', look);
        return versions.expected('file') === seen;
      },
      [
        [{ size: 10, modifiedMs: 2000 }, true],
        [{ size: 11, modifiedMs: 1000 }, true],
        [{ size: 11, modifiedMs: 2000 }, false],
      ],
    );
  });
});
