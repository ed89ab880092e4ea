import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import * as vscode from 'vscode';
import { listFiles, listUnder } from '../../src/features/runs/project/listing';
import { projectAt } from '../../src/features/submit/vscode/workspaceFiles';
import { posixOnly, scratchFolder } from '../support/helpers';
import { writeFiles } from '../support/project';

describe('a project that only the editor can read, as in a container', () => {
  const at = scratchFolder();
  const { fs } = vscode.workspace;
  const onDisk = (uri: vscode.Uri) => vscode.Uri.file(uri.path);
  const unused = () => assert.fail('only reading is needed');
  let provider: vscode.Disposable;

  before(() => {
    provider = vscode.workspace.registerFileSystemProvider('beyond', {
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      stat: (uri) => fs.stat(onDisk(uri)),
      readFile: (uri) => fs.readFile(onDisk(uri)),
      readDirectory: (uri) => fs.readDirectory(onDisk(uri)),
      watch: unused,
      createDirectory: unused,
      writeFile: unused,
      delete: unused,
      rename: unused,
    });
  });
  after(() => void provider.dispose());

  posixOnly("is private, with git's execute bits and its links withheld", async () => {
    writeFiles(at(), { '.gitignore': 'data/', 'data/run': '', 'data/gone': '', 'data/1': '' });
    writeFiles(at(), { 'src/a.py': '', '.env': '' });
    symlinkSync('src', at('code'));
    for (const step of ['init', 'add src', 'add -f --chmod=+x data/run data/gone']) {
      execFileSync('git', step.split(' '), { cwd: at(), stdio: 'pipe' });
    }
    await fs.delete(vscode.Uri.file(at('data/gone')));

    const folder = vscode.Uri.from({ scheme: 'beyond', path: at() });
    const { reader, uri, exclude } = await projectAt(folder);
    const { files, folders, withheld, unreadable } = await listFiles(reader!, uri, exclude!);
    assert.deepEqual(
      files.map(({ path, mode }) => [path, mode]),
      [
        ['.gitignore', 0o700],
        ['data/run', 0o700],
        ['src/a.py', 0o600],
      ],
    );
    assert.deepEqual([...new Set(folders.values())], [0o700]);
    assert.deepEqual(withheld, [
      { path: '.env', reason: 'secret' },
      { path: 'code', reason: 'outside' },
    ]);
    assert.deepEqual(unreadable, []);
    assert.equal((await listUnder(reader!, 'code', {}))?.files[0]?.path, 'code/a.py');
  });
});
