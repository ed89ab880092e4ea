import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { filesUnder } from '../../src/ui/files/localFiles';
import { remotePlace, remoteUri } from '../../src/ui/files/uris';
import { concatenate } from '../../src/transfer/items';
import { describeInLab, setSetting, tidyUp } from '../support/editor';
import { HOME, onLogin, resetHome } from '../support/lab';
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

describeInLab("the cluster's files, through the editor's API", () => {
  const { fs } = vscode.workspace;
  const at = (path: string) => remoteUri('hlrn', `${HOME}/${path}`);
  const fails = (work: Thenable<unknown>, code: string) =>
    assert.rejects(async () => work, { code });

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

  // They stand for the files of a WSL or attached window.
  it('uploads from and downloads to a folder that is not on this computer', async () => {
    await onLogin('mkdir -p from/{empty,deep} to; echo text >from/deep/a; ln -s deep from/link');
    const { files, emptyFolders, skipped } = await filesUnder(at('from'), 'x');
    assert.deepEqual(
      [files.map(({ path }) => path), emptyFolders, skipped.map(({ path }) => path)],
      [['x/deep/a'], ['x/empty'], ['x/link']],
    );
    assert.equal(String(await concatenate(files[0]!.read(1))), 'ext\n');

    // The same host under another name is another place, so a drop copies.
    await setSetting('hpc.clusters', [{ name: 'hlrn' }, { name: 'other', host: 'hlrn' }]);
    const data = new vscode.DataTransfer();
    data.set('text/uri-list', new vscode.DataTransferItem(at('from').toString()));
    const target = { uri: remoteUri('other', `${HOME}/to`), isFolder: true };
    await vscode.commands.executeCommand('hpc.menu.dropFiles', target, data);
    assert.equal(
      await onLogin('cd to; find . | sort | xargs'),
      '. ./from ./from/deep ./from/deep/a ./from/empty',
    );

    const provided = vscode.Uri.from({
      scheme: 'vscode-userdata',
      path: `${process.env.HPC_PROFILE}/down`,
    });
    await vscode.commands.executeCommand(
      'hpc.menu.dropFiles',
      { uri: provided, isFolder: true },
      data,
    );
    assert.equal(String(await fs.readFile(vscode.Uri.joinPath(provided, 'from/deep/a'))), 'text\n');
  });
});
