import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { copyThroughEditor } from '../../src/features/files/vscode/download';
import { folderRows } from '../../src/features/files/vscode/fileRows';
import { filesUnder } from '../../src/features/files/vscode/localFiles';
import { remotePlace, remoteUri } from '../../src/features/shared/vscode/uris';
import { concatenate } from '../../src/remote/transfer/items';
import { describeInLab, setSetting, tidyUp } from '../support/editor';
import { eventually } from '../support/eventually';
import { exec, HOME, onLogin, resetHome } from '../support/lab';
import { AWKWARD_NAMES } from '../support/names';

describe('an hpc: URI', () => {
  it('keeps any cluster and path through its text', () => {
    for (const name of [...AWKWARD_NAMES, 'Me@Host:22/~41~', 'a%20b?c#d', 'caf\udce9']) {
      const place = { cluster: name, path: `/${name.replace('/', '')}` };
      const text = remoteUri(place.cluster, place.path).toString();
      assert.deepEqual(remotePlace(vscode.Uri.parse(text)), place);
    }
    assert.equal(remoteUri('hlrn', '/a/../b/').toString(), 'hpc://hlrn/b');
  });
});

describe('a long folder', () => {
  it('is shown in part until the row for the rest is clicked', () => {
    const names = Array.from({ length: 2001 }, (_, index) => String(index + 1));
    const entries = names.map((name): [string, vscode.FileType] => [name, vscode.FileType.File]);
    const lastRow = (...inFull: string[]) =>
      folderRows('id', remoteUri('hlrn', '/a'), entries, new Set(inFull)).at(-1)!;
    const { id, label, command } = lastRow();
    assert.deepEqual(
      [label, command],
      [`Show all ${(2001).toLocaleString()}`, 'hpc.menu.showAllFiles'],
    );
    assert.equal(lastRow(id).label, '2001');
  });
});

describeInLab("the cluster's files, through the editor's API", () => {
  const { fs } = vscode.workspace;
  const at = (path: string) => remoteUri('hlrn', `${HOME}/${path}`);
  const fails = (work: Thenable<unknown>, code: string) =>
    assert.rejects(async () => work, { code });

  async function drop(from: vscode.Uri, folder: vscode.Uri) {
    const data = new vscode.DataTransfer();
    data.set('text/uri-list', new vscode.DataTransferItem(from.toString()));
    const target = { uri: folder, isFolder: true };
    await vscode.commands.executeCommand('hpc.menu.dropFiles', target, data);
  }

  before(async () => {
    await setSetting('hpc.clusters', [{ name: 'hlrn' }]);
    await vscode.commands.executeCommand('hpc.listJobs', { cluster: 'hlrn' });
  });
  afterEach(resetHome);
  after(tidyUp);

  it('writes, lists, copies, renames and deletes', async () => {
    await fs.writeFile(at('a/b/one'), Buffer.from('1'));
    await onLogin(`ln -s b a/link; ln -s none a/dead; echo latin >a/$'caf\\xe9'`);
    const { File, Directory, SymbolicLink } = vscode.FileType;
    const entries = (await fs.readDirectory(at('a'))).sort();
    assert.deepEqual(
      entries.map(([, type]) => type),
      [Directory, File, SymbolicLink, Directory | SymbolicLink],
    );
    assert.equal(
      String(await fs.readFile(vscode.Uri.joinPath(at('a'), entries[1]![0]))),
      'latin\n',
    );

    await fs.copy(at('a/b'), at('c'));
    await fails(fs.rename(at('c/one'), at('a/b/one')), 'FileExists');
    await fs.rename(at('c/one'), at('c/two'));
    await fs.delete(at('a/link'), { recursive: true });
    assert.equal(await onLogin('cat a/b/one c/two'), '11');
    await fs.delete(at('a'), { recursive: true });
    await fails(fs.stat(at('a')), 'FileNotFound');
    await fails(fs.readFile(remoteUri('hlrn', '/etc/shadow')), 'NoPermissions');
    await assert.rejects(async () => fs.stat(remoteUri('typo', '/')), /no cluster named "typo"/);
  });

  it("doesn't save an editor over a change", async () => {
    await onLogin('echo one >a; touch -d "1 hour ago" a');
    const editor = await vscode.window.showTextDocument(at('a'));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'mine '));
    await onLogin('echo theirs >a');
    assert.equal(await editor.document.save(), false);
    assert.equal(await onLogin('cat a'), 'theirs');
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });

  it('shows a change in place of saving an editor with no edits over it', async () => {
    await onLogin('echo one >b; touch -d "1 hour ago" b');
    const { document } = await vscode.window.showTextDocument(at('b'));
    // The editor itself notices only a file that is newer and of another size.
    for (const [text, time] of [
      ['two', 'now'],
      ['longer', '2 hours ago'],
    ] as const) {
      await onLogin('echo "$1" >b; touch -d "$2" b', text, time);
      await vscode.commands.executeCommand('workbench.action.files.save');
      assert.equal(await onLogin('cat b'), text);
      await eventually('it is shown', () => document.getText() === `${text}\n`);
    }
    await onLogin('echo longer and newer >b');
    await vscode.commands.executeCommand('workbench.action.files.save');
    assert.equal(await onLogin('cat b'), 'longer and newer');
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });

  it('reloads open files on a refresh, but for those with edits', async () => {
    await onLogin('echo one | tee clean >edited; touch -d @1000 clean');
    const clean = await vscode.window.showTextDocument(at('clean'), { preview: false });
    const edited = await vscode.window.showTextDocument(at('edited'), { preview: false });
    await edited.edit((edit) => edit.insert(new vscode.Position(0, 0), 'mine '));
    for (const [command, text] of [
      ['hpc.menu.refreshFiles', 'two'],
      ['hpc.refresh', 'six'],
    ] as const) {
      await onLogin('echo "$1" | tee clean >edited; touch -d @1000 clean', text);
      await vscode.commands.executeCommand(command);
      await eventually('it is shown', () => clean.document.getText() === `${text}\n`);
    }
    assert.equal(edited.document.getText(), 'mine one\n');
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');

    const again = await vscode.window.showTextDocument(clean.document);
    await again.edit((edit) => edit.insert(new vscode.Position(0, 0), 'mine '));
    assert.ok(await again.document.save());
    assert.equal(await onLogin('cat clean'), 'mine six');
  });

  it('uploads a folder with its modes and its unsaved edits', async () => {
    const folder = join(process.env.HPC_PROFILE!, 'own');
    mkdirSync(join(folder, 'empty'), { recursive: true, mode: 0o750 });
    writeFileSync(join(folder, 'a'), 'saved', { mode: 0o640 });
    await exec(['mkfifo', join(folder, 'pipe')]);
    assert.deepEqual((await filesUnder(vscode.Uri.file(folder), 'own')).skipped, [
      { path: 'own/pipe', reason: 'It is neither a file nor a folder.' },
    ]);
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(join(folder, 'a')));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'un'));
    await drop(vscode.Uri.file(folder), at(''));
    assert.equal(
      await onLogin('cat own/a; stat -c " %a" own own/{a,empty} | tr -d "\\n"'),
      'unsaved 750 640 750',
    );
  });

  it("saves an open file under its cluster's former name", async () => {
    await onLogin('echo one >kept');
    const editor = await vscode.window.showTextDocument(at('kept'));
    await setSetting('hpc.clusters', [{ name: 'new', host: 'hlrn', formerNames: ['hlrn'] }]);
    await vscode.commands.executeCommand('hpc.listJobs', { cluster: 'new' });
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'mine '));
    assert.ok(await editor.document.save());
    assert.equal(await onLogin('cat kept'), 'mine one');
    await setSetting('hpc.clusters', [{ name: 'hlrn' }]);
  });

  it('keeps a copy private, on one cluster or between two', async () => {
    await setSetting('hpc.clusters', [{ name: 'hlrn' }, { name: 'other', host: 'hlrn' }]);
    await onLogin('mkdir -m 700 own; mkdir to; echo x >own/a; chmod 600 own/a');
    const far = (path: string) => remoteUri('other', `${HOME}/${path}`);
    await drop(at('own'), far('to'));
    await fs.copy(at('own'), at('near'));
    await fs.copy(at('own'), far('far'));
    await fs.copy(at('own/a'), far('b'));
    assert.equal(
      await onLogin('stat -c %a {to/own,near,far}{,/a} b | xargs'),
      '700 600 700 600 700 600 600',
    );
  });

  // They stand for the files of a WSL or attached window.
  it('uploads from and downloads to a folder that is not on this computer', async () => {
    await onLogin('mkdir -p from/{empty,deep} to; echo text >from/deep/a; ln -s deep from/link');
    const { files, emptyFolders, skipped } = await filesUnder(at('from'), 'x');
    assert.deepEqual(
      [files.map(({ path }) => path), emptyFolders, skipped.map(({ path }) => path)],
      [['x/deep/a'], ['x/empty'], ['x/link']],
    );
    assert.equal(String(await concatenate(files[0]!.read(1))), 'ext\n');
    assert.equal(files[0]!.mode, 0o600, 'the editor tells no mode, so it may be private');

    // The same host under another name is another place, so a drop copies.
    await setSetting('hpc.clusters', [{ name: 'hlrn' }, { name: 'other', host: 'hlrn' }]);
    await drop(at('from'), remoteUri('other', `${HOME}/to`));
    assert.equal(
      await onLogin('cd to; find . | sort | xargs'),
      '. ./from ./from/deep ./from/deep/a ./from/empty',
    );

    const provided = vscode.Uri.from({
      scheme: 'vscode-userdata',
      path: `${process.env.HPC_PROFILE}/down`,
    });
    await drop(at('from'), provided);
    assert.equal(String(await fs.readFile(vscode.Uri.joinPath(provided, 'from/deep/a'))), 'text\n');

    const replaced = vscode.Uri.file(join(process.env.HPC_PROFILE!, 'private'));
    writeFileSync(replaced.path, 'old', { mode: 0o600 });
    await onLogin('echo new >from/deep/a');
    execFileSync('setfacl', ['-m', 'u:42100:r', replaced.path]);
    await copyThroughEditor(at('from/deep/a'), replaced);
    assert.deepEqual(
      [
        String(await fs.readFile(replaced)),
        String(execFileSync('getfacl', ['-cnp', replaced.path])),
      ],
      ['new\n', 'user::rw-\nuser:42100:r--\ngroup::---\nmask::r--\nother::---\n\n'],
    );
  });
});
