import assert from 'node:assert/strict';
import { SeenVersions } from '../../../src/features/files/seenVersions';
import { checksumOf } from '../../../src/remote/transfer/checksum';
import { examples } from '../../support/helpers';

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

  it('checks for changes when the editor may show a reading in another encoding', () => {
    const versions = new SeenVersions();
    const later = { checksum: checksumOf([Buffer.from('\ufeffnew')]), size: 6, modifiedMs: 2000 };
    versions.note('file', seen);
    versions.noteReading('file', later);
    versions.noteText('file', () => 'new');
    versions.noteStat('file', { ...later, modifiedMs: 3000 });
    assert.equal(versions.expected('file'), seen);
  });

  it('with no edits expects what its editor showed when it began, and only once', () => {
    const versions = new SeenVersions();
    versions.note('file', seen);
    versions.noteSave('file', false);
    versions.noteReading('file', { ...seen, checksum: checksumOf([Buffer.from('new')]) });
    versions.noteText('file', () => 'new');
    assert.deepEqual(
      [versions.takeUnedited('file'), versions.takeUnedited('file')],
      [seen, undefined],
    );
  });

  describe('checks for changes, unless the editor has asked about them', () => {
    examples(
      (look: { size: number; modifiedMs: number }) => {
        const versions = new SeenVersions();
        versions.note('file', seen);
        versions.noteStat('file', look);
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
