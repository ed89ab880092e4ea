import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Cluster } from '../../../../src/cluster/cluster';
import { bringSaved, restoreCopy } from '../../../../src/features/edits/operations';
import { Pair } from '../../../../src/features/edits/pair';
import { folderAt } from '../../../../src/features/edits/projectFolders';
import { tellUnsaved } from '../../../../src/features/edits/unsaved';
import { pathOnWindows } from '../../../../src/features/runs/project/wslPaths';
import type { Workbench } from '../../../../src/features/workbench';
import { linuxOnly, scratchFolder } from '../../../support/helpers';
import { offlineWorkbench } from '../../../support/offline';
import { writeFiles } from '../../../support/project';

describe('edits of a project in WSL (against a stand-in for wsl.exe)', () => {
  const at = scratchFolder();
  const { PATH = '' } = process.env;
  let workbench: Workbench;
  let cluster: Cluster;
  const top = (...names: string[]) => at("Zoë's work", ...names);
  const uri = () => `vscode-remote://wsl%2Bdebian${pathToFileURL(top()).pathname}`;
  const read = (name: string) => fs.readFileSync(top(name), 'utf8');
  const modeOf = (name: string) => fs.statSync(top(name)).mode & 0o777;
  const installWsl = (text: string) =>
    fs.writeFileSync(at('wsl.exe'), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  const save = (name: string, text: string) =>
    bringSaved(workbench, cluster, `/there/${name}`, async () => Buffer.from(text));

  beforeEach(async () => {
    process.env.PATH = `${at()}:${PATH}`;
    installWsl('umask 022; [ "$1 $2 $3" = "-d debian --exec" ] && shift 3 && exec "$@"');
    workbench = offlineWorkbench(at());
    workbench.clusters.configure([{ name: 'hlrn' }]);
    cluster = workbench.clusters.get('hlrn');
    writeFiles(top(), { 'run.py': 'a\r\n', '.gitignore': '*.tmp\n' });
    const place = { host: 'hlrn', uri: uri(), project: '/there', folder: '/there', exclude: [] };
    await workbench.workplaces.add(place);
    await Pair.use(workbench, cluster, place, (pair) =>
      pair.settle('run.py', Buffer.from('a\r\n')),
    );
  });
  afterEach(() => {
    process.env.PATH = PATH;
    workbench.dispose();
  });

  linuxOnly("come home with the file's mode and line ends, and can be undone", async () => {
    fs.chmodSync(top('run.py'), 0o750);
    const odd = '-a/$(b) *.py';
    for (const name of ['run.py', odd]) assert.equal((await save(name, 'é\n'))?.isHome, true);
    assert.equal(await save('x.tmp', 'x'), undefined);
    assert.deepEqual([read('run.py'), read(odd)], ['é\r\n', 'é\n']);
    assert.deepEqual([modeOf('run.py'), modeOf(odd)], [0o750, 0o644]);
    await restoreCopy(workbench, (await workbench.replaced.all())[0]!);
    assert.equal(read('run.py'), 'a\r\n');
    assert.deepEqual(fs.readdirSync(top()).sort(), ['-a', '.gitignore', 'run.py']);
  });

  linuxOnly('make, rename and delete a file, but never one that has just changed', async () => {
    const folder = folderAt(uri());
    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256));
    await folder.write('a/b', bytes, {}, 0o710);
    await folder.rename('a/b', 'c/d');
    const seen = await folder.read('c/d');
    assert.deepEqual([seen.bytes?.equals(bytes), seen.mode], [true, 0o710]);
    fs.writeFileSync(top('c/d'), 'mine');
    for (const old of [{}, seen]) await assert.rejects(folder.write('c/d', bytes, old));
    await assert.rejects(folder.remove('c/d', seen), { kind: 'file-changed' });
    assert.equal(read('c/d'), 'mine');
    await folder.remove('c/d', await folder.read('c/d'));
    assert.deepEqual(fs.readdirSync(top()).sort(), ['.gitignore', 'run.py']);
  });

  linuxOnly('stay, with the reason, where something is in the way', async () => {
    const obstacleOf = async (name: string) => (await folderAt(uri()).read(name)).obstacle ?? '';
    fs.symlinkSync('.', top('link'));
    fs.mkdirSync(top('folder'));
    fs.chmodSync(top('.gitignore'), 0o444);
    for (const [name, reason] of [
      ['link/run.py', /link is a link/],
      ['run.py/x', /run.py is not a folder/],
      ['folder', /not a plain file/],
      ['.gitignore', /read-only/],
      ['.git/config', /repository/],
      ['../x', /leaves the project/],
    ] as const)
      assert.match(await obstacleOf(name), reason);
    await tellUnsaved(workbench.storageFolder, [
      pathOnWindows({ distro: 'Debian', path: top('run.py') }),
    ]);
    assert.match((await save('run.py', 'b\n'))?.edit.obstacle ?? '', /unsaved changes/);
    fs.renameSync(top(), at('moved'));
    assert.match(await obstacleOf('run.py'), /is gone/);
    installWsl('echo "There is no distribution with the supplied name."; exit 255');
    assert.match(await obstacleOf('run.py'), /Can't get at run.py in debian/);
  });
});
