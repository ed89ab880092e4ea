import { showsAccessList } from '../../../src/base/accessLists';
import { examples } from '../../support/helpers';

describe('an access list that a rename would change', () => {
  describe('as icacls shows it', () => {
    const listing = (...entries: string[]) =>
      `C:\\data (1)\\a.csv ${entries.join('\r\n                  ')}\r\n\r\nSuccessfully processed 1 files; Failed processing 0 files\r\n`;
    examples(
      (entries: string[]) => showsAccessList(listing(...entries), 'win32'),
      [
        [['NT AUTHORITY\\SYSTEM:(I)(F)', 'PC\\ann:(I)(F)'], false],
        [['PC\\ann:(F)'], true],
        [['PC\\bob:(DENY)(R)', 'PC\\ann:(I)(F)'], true],
      ],
    );
  });

  describe("as macOS's ls shows it", () => {
    const folder = 'drwx------+ 9 ann  staff  288 Jan  1 10:00 /Users/ann/Downloads';
    const file = '-rw-r--r--@ 1 ann  staff  4 Jan  1 10:00 /Users/ann/Downloads/a';
    examples(
      (lines: string[]) => showsAccessList(`${lines.join('\n')}\n`, 'darwin'),
      [
        [[folder, ' 0: group:everyone deny delete', file], false],
        [[folder, ' 0: user:bob allow list,file_inherit', file], true],
        [[folder, file, ' 0: user:bob deny read'], true],
      ],
    );
  });
});
