import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import type { FileRow } from '../../src/features/files/vscode/fileRows';
import { FilesTree } from '../../src/features/files/vscode/filesTree';
import { remotePlace, remoteUri } from '../../src/features/shared/vscode/uris';
import { describeInLab, setSetting, tidyUp } from '../support/editor';
import { asUser, HOME, onLogin } from '../support/lab';

describeInLab("a copy to another cluster's account", () => {
  after(() => Promise.all([tidyUp(), asUser('colleague', 'rm -rf tools')]));

  it('keeps its files private or executable, and leaves the source', async () => {
    await onLogin(`mkdir tools; cd tools; echo 1 >run.sh; echo 2 >secret; echo 3 >plain
      chmod 755 run.sh; chmod 600 secret; chmod 644 plain`);
    await setSetting('hpc.clusters', [{ name: 'hlrn' }, { name: 'other', host: 'colleague@hlrn' }]);
    const data = new vscode.DataTransfer();
    data.set('text/uri-list', new vscode.DataTransferItem(`${remoteUri('hlrn', `${HOME}/tools`)}`));
    const target = { uri: remoteUri('other', '/home/colleague'), isFolder: true };
    await vscode.commands.executeCommand('hpc.menu.dropFiles', target, data);
    assert.equal(
      await asUser('colleague', 'cd tools; cat *; find * -perm -u=x; find * ! -perm /go=r'),
      '3\n1\n2\nrun.sh\nsecret',
    );
    assert.equal(await onLogin('ls tools | xargs'), 'plain run.sh secret');
  });
});

describe('the Files view with two clusters', () => {
  it("leaves one's open folders alone when the other's login changes", async () => {
    const connected = { status: 'connected', account: { home: '/home' } };
    const all = ['one', 'other'].map((name) => {
      const config = { name };
      return { config, snapshot: { config, connection: connected as object, storage: {} } };
    });
    const changes = new vscode.EventEmitter<void>();
    const never = new vscode.EventEmitter<never>().event;
    const listed: string[] = [];
    const readDirectory = async (uri: vscode.Uri) => (listed.push(remotePlace(uri)!.cluster), []);
    const files = new FilesTree(
      { all, onDidChange: changes.event } as never,
      { readDirectory, onDidChangeFile: never } as never,
      { get: () => undefined, update: () => assert.fail() },
    );
    let tops: FileRow[] = [];
    files.showIn({
      view: {
        onDidChangeVisibility: never,
        onDidCollapseElement: never,
        onDidExpandElement: never,
      },
      draw: ({ rows }: { rows: FileRow[] }) => (tops = rows.flatMap((row) => row.children ?? [])),
    } as never);
    const labelsWith = async (connection: object) => {
      all[1]!.snapshot.connection = connection;
      changes.fire();
      for (const row of tops) await files.load(row);
      return tops.map(({ label }) => label);
    };

    await labelsWith(connected);
    assert.deepEqual(await labelsWith({ status: 'disconnected' }), [
      'Home',
      'Connect to see your files',
    ]);
    assert.deepEqual(await labelsWith(connected), ['Home', 'Home']);
    assert.deepEqual(listed, ['one', 'other', 'other']);
    files.dispose();
  });
});
