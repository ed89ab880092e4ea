import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import * as vscode from 'vscode';
import type { PlannedFile } from '../../src/features/files/downloadPlan';
import { exposedBy } from '../../src/features/files/vscode/download';
import type { Items } from '../../src/features/runs/project/version';
import { VersionStore } from '../../src/features/runs/project/versionStore';
import { restoreTo } from '../../src/features/runs/vscode/restore';
import { scratchFolder } from '../support/helpers';

describe('a folder that only the editor can reach, as on a remote host', () => {
  const at = scratchFolder();
  const remote = (name: string) => vscode.Uri.file(at(name)).with({ scheme: 'vscode-userdata' });

  it("gets no job's code, as its modes would be lost", async () => {
    const items: Items = new Map([['.', { kind: 'folder', mode: 0o700 }]]);
    const versions = new VersionStore(at('versions'));
    await assert.rejects(restoreTo(versions, items, remote('code')), /can't set permissions/);
    assert.ok(!existsSync(at('code')));
    await restoreTo(versions, items, vscode.Uri.file(at('code')));
    assert.ok(existsSync(at('code')));
  });

  it('gets no private result unasked, not even in place of an earlier file', async () => {
    writeFileSync(at('old'), '');
    const modes = Object.entries({ old: 0o600, new: 0o640, open: 0o644 });
    const files = modes.map(([name, mode]) => ({ name, mode }) as PlannedFile);
    const plan = { files, folders: ['own'], folderModes: new Map([['own', 0o700]]), skipped: [] };
    assert.deepEqual(await exposedBy(plan, remote('.')), ['own', 'old', 'new']);
  });
});
