import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { saveEdits } from '../../src/features/shared/vscode/documents';
import { COMMANDS } from '../../src/hosts/vscode/dispatch';
import { call, extension, resetSettings, sample, setSetting } from '../support/editor';

describe('the manifest', () => {
  const { commands, menus, configuration } = extension.packageJSON.contributes;
  const declared = commands.map(({ command }: { command: string }) => command).sort();

  it('declares the commands that have handlers, and registers each', async () => {
    await extension.activate();
    const registered = await vscode.commands.getCommands();
    assert.deepEqual([...COMMANDS.keys()].sort(), declared);
    assert.deepEqual(
      declared.filter((id: string) => !registered.includes(id)),
      [],
    );
  });

  it('puts only declared commands in menus', () => {
    for (const { command, submenu } of Object.values(menus).flat() as Record<string, string>[]) {
      assert.ok(submenu ? submenu in menus : declared.includes(command!), command ?? submenu);
    }
  });

  it('lets no workspace choose a host or a program', () => {
    for (const [key, { scope }] of Object.entries<{ scope: string }>(configuration.properties)) {
      assert.equal(scope, key === 'hpc.submit.exclude' ? 'resource' : 'application');
    }
  });
});

describe('a command that is called with bad input', () => {
  // Each is refused before anything connects, and this ssh could not connect anyway.
  before(async () => {
    await setSetting('hpc.ssh.path', '/no/such/ssh');
    await setSetting('hpc.clusters', [
      { name: 'good', transport: 'openssh' },
      { name: 'bad', host: 'two words' },
    ]);
  });
  after(resetSettings);

  const cluster = 'good';
  const cases: [string, unknown, RegExp][] = [
    ['hpc.listJobs', 'good', /must be an object.*takes \{ cluster \}/],
    ['hpc.listJobs', {}, /"cluster" is missing/],
    ['hpc.listJobs', { cluster: 'typo' }, /no cluster named "typo". Use one of: good/],
    ['hpc.listJobs', { cluster: 'bad' }, /Cluster 2 in the settings: "host" must be.*Correct it/],
    ['hpc.listQuotas', { cluster }, /Can't find the program \/no\/such\/ssh/],
    ['hpc.cancel', { cluster, jobIds: ['--me'] }, /"jobIds.0" must be a job id/],
    ['hpc.cancel', { cluster, jobIds: '7' }, /"jobIds" must be a list/],
    ['hpc.submit', { cluster, file: 'missing.sh' }, /Can't read missing.sh/],
    ['hpc.submit', { cluster, file: '.' }, /not a file/],
    ['hpc.submit', { cluster, file: 'untitled:/new' }, /not saved/],
    ['hpc.submit', { cluster, file: 'a', sbatchargs: [] }, /"sbatchargs" is not a known key/],
    ['hpc.startRun', { cluster, name: 'fit' }, /No folder that is open has an hpc.toml/],
    ['hpc.listRunResults', { cluster, jobId: '7' }, /Job 7 is no run that this computer/],
    ['hpc.attach', { cluster }, /needs a Remote-SSH extension.*No job was started/],
  ];
  for (const [command, argument, message] of cases) {
    it(`${command} rejects ${JSON.stringify(argument)}`, () =>
      assert.rejects(call(command, argument), message));
  }

  it('names a setting of the wrong type', async () => {
    await setSetting('hpc.ssh.manageConfig', true);
    await assert.rejects(
      call('hpc.attach', { cluster, open: false }),
      /manageConfig must be "ask"/,
    );
    await setSetting('hpc.ssh.path', 7);
    await assert.rejects(
      call('hpc.submit', { cluster, file: sample('hello.sbatch') }),
      /hpc.ssh.path must be a path/,
    );
    await setSetting('hpc.clusters', { name: 'good' });
    await assert.rejects(call('hpc.listJobs', { cluster }), /must be a list/);
  });
});

describe('importing a site profile', () => {
  const [profile, notes] = [sample('broken.site.yaml'), sample('notes.txt')];
  before(() => setSetting('files.autoSave', 'off'));
  after(async () => {
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    await setSetting('files.autoSave', undefined);
    for (const file of [profile, notes]) rmSync(file);
  });

  it('saves no other file', async () => {
    for (const file of [profile, notes]) writeFileSync(file, '[');
    const editor = await vscode.window.showTextDocument(vscode.Uri.file(notes));
    await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'unfinished'));
    await call('hpc.importSite', vscode.Uri.file(profile));
    assert.equal(readFileSync(notes, 'utf8'), '[');
  });
});

describe('saving edits', () => {
  const file = vscode.Uri.file(sample('edited.py'));
  before(async () => {
    await setSetting('files.autoSave', 'afterDelay');
    await setSetting('files.autoSaveDelay', 30);
  });
  after(async () => {
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    for (const key of ['files.autoSave', 'files.autoSaveDelay']) await setSetting(key, undefined);
    rmSync(file.fsPath);
  });

  it('is not upset by auto save', async () => {
    writeFileSync(file.fsPath, '');
    const editor = await vscode.window.showTextDocument(file);
    for (let length = 1; length <= 10; length++) {
      await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), 'x'));
      await saveEdits(file);
      assert.equal(readFileSync(file.fsPath, 'utf8'), 'x'.repeat(length));
    }
  });
});
