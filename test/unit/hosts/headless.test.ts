import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { URI } from 'vscode-uri';
import { adoptSettings } from '../../../src/features/setup/adoptSettings';
import { Editors } from '../../../src/features/shared/editors';
import {
  globalStorageIn,
  hasSettingsToAdopt,
  storageFolderFor,
} from '../../../src/features/shared/homes';
import { SettingsFile } from '../../../src/features/shared/settingsFile';
import { likelyCluster } from '../../../src/hosts/headless/clusters';
import { findHome } from '../../../src/hosts/headless/home';
import { openHeadless } from '../../../src/hosts/headless/open';
import { findProject } from '../../../src/hosts/headless/project';
import { posixOnly, scratchFolder } from '../../support/helpers';
import { writeFiles } from '../../support/project';

const CLUSTERS = '{ "hpc.clusters": [{ "name": "a" }] }';

describe('a host with no editor', () => {
  const at = scratchFolder();
  const { HOME, USERPROFILE } = process.env;
  const write = (files: Record<string, string>) => writeFiles(at(), files);
  const open = (env = {}) => openHeadless({ env });
  const inEditor = (name = 'editor') => ({ HPC_USER_FOLDER: at(name) });
  beforeEach(() => Object.assign(process.env, { HOME: at(), USERPROFILE: at() }));
  afterEach(() => {
    for (const [name, value] of Object.entries({ HOME, USERPROFILE })) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  });

  const places: [NodeJS.Platform, string][] = [
    ['linux', '.config/Code'],
    ['linux', '.config/VSCodium'],
    ['linux', '.local/share/code-server'],
    ['darwin', 'Library/Application Support/Cursor'],
    ['win32', 'AppData/Roaming/Code'],
    ['win32', 'AppData/Local/code-server/Data'],
  ];
  for (const [platform, folder] of places) {
    it(`finds the editor in ${folder} on ${platform}`, () => {
      write({ [`${folder}/User/settings.json`]: `\uFEFF// Mine\n${CLUSTERS}` });
      const { storageFolder } = findHome([], {}, platform);
      assert.equal(storageFolder, globalStorageIn(at(`${folder}/User`)));
    });
  }

  it('leaves an editor alone until it has the extension', () => {
    write({ '.config/Code/User/settings.json': '{}' });
    assert.equal(findHome([], {}, 'linux').storageFolder, at('.hpc-workbench'));
    write({ '.vscode/extensions/hpc-workbench.hpc-workbench-0.1.0/package.json': '{}' });
    assert.equal(findHome([], {}, 'linux').editor?.userFolder, at('.config/Code/User'));
  });

  it("takes the terminal's editor, or else the last used one, with its Remote-SSH settings", async () => {
    write({
      'one/settings.json': CLUSTERS,
      'two/settings.json':
        '{ "hpc.clusters": [{ "name": "b" }], "remote.x.configFile": "~/other", }',
    });
    const editors = new Editors(at('.ssh/hpc-workbench'));
    for (const name of ['one', 'two', 'uninstalled']) {
      await editors.note({
        userFolder: at(name),
        sshSections: { path: [], configFile: ['remote.x'] },
      });
    }
    const { workbench } = await open();
    assert.equal(workbench.clusters.all[0]?.config.name, 'b');
    assert.equal(workbench.settings.ssh().configFile, at('other'));
    assert.equal((await open(inEditor('one'))).workbench.clusters.all[0]?.config.name, 'a');
  });

  it('opens what a release stored, where it is', async () => {
    fs.cpSync('test/fixtures/stored/storage', globalStorageIn(at('editor')), { recursive: true });
    fs.cpSync('test/fixtures/stored/editor/settings.json', at('editor/settings.json'));
    write({ '.hpc-workbench/settings.json': CLUSTERS });
    const { clusters, jobRecords } = (await open(inEditor())).workbench;
    assert.notDeepEqual(await jobRecords.of(clusters.get('hlrn')), []);
  });

  it('hands its clusters and records to an editor that comes later', async () => {
    const first = (await open()).workbench;
    await first.settings.editClusters(() => [{ name: 'a', host: 'mine' }, { name: 'b' }]);
    const id = await first.laptopId();

    write({ 'editor/settings.json': CLUSTERS });
    const [storage, file] = [
      globalStorageIn(at('editor')),
      new SettingsFile(at('editor/settings.json')),
    ];
    assert.ok(hasSettingsToAdopt(storage));
    await adoptSettings({
      userValue: (key) => file.values()[key],
      setUserValue: (key, value) => file.set(key, value),
    });
    assert.deepEqual(file.values(), { 'hpc.clusters': [{ name: 'a' }, { name: 'b' }] });
    assert.ok(!hasSettingsToAdopt(storage));
    assert.equal(storageFolderFor(storage), first.storageFolder);
    assert.equal(await (await open(inEditor())).workbench.laptopId(), id);
  });

  it("edits an editor's settings from several processes, keeps their comments, and spares a broken file", async () => {
    write({ 'editor/settings.json': '{\n\t// Large\n\t"editor.fontSize": 20,\n}\n' });
    const add = async (name: string) =>
      (await open(inEditor())).workbench.settings.editClusters((all) => [...all, { name }]);
    await Promise.all(['a', 'b', 'c'].map(add));
    const text = () => fs.readFileSync(at('editor/settings.json'), 'utf8');
    assert.match(text(), /^\{\n\t\/\/ Large\n\t"editor.fontSize": 20,\n\t"hpc.clusters"/);
    assert.equal((await open()).workbench.clusters.all.length, 3);

    write({ 'editor/settings.json': '{\n"a": 1\n"b": 2 }' });
    await assert.rejects(add('d'), /has a fault in line 3/);
    assert.equal(text(), '{\n"a": 1\n"b": 2 }');
  });

  it("takes the cluster that got the job, or else the project's last, and guesses no other", async () => {
    write({ 'editor/settings.json': '{ "hpc.clusters": [{ "name": "a" }, { "name": "b" }] }' });
    const { workbench } = await open(inEditor());
    const submission = { script: '', cwd: '', sbatchArgs: [], args: [] };
    const origin = { uri: '', folderUri: 'file:///p', folder: '' };
    for (const [name, id] of ['a1', 'a2', 'b2']) {
      await workbench.jobRecords.add(workbench.clusters.get(name!), id!, { submission, origin });
    }
    const likely = async (jobIds: string[], uri?: string) =>
      (await likelyCluster(workbench, { jobIds, projectUri: async () => uri }))?.config.name;
    assert.equal(await likely(['1_3'], 'file:///p'), 'a');
    assert.equal(await likely([], 'file:///p'), 'b');
    assert.equal(await likely(['2']), undefined);
    assert.equal(await likely([], 'file:///other'), undefined);
  });

  describe('takes for the project', () => {
    const uriAt = (name: string) =>
      URI.file(path.join(fs.realpathSync.native(at()), name)).toString();

    it('the nearest folder with a mark, but never the home folder', async () => {
      write({ '.git/HEAD': '', 'a b/.git': '', 'a b/c/d': '', 'loose/file': '' });
      assert.equal((await findProject(await open(), at('a b/c')))?.uri, uriAt('a b'));
      assert.equal(await findProject(await open(), at('loose')), undefined);
    });

    it("with the exclude list of the editor's profile for that folder", async () => {
      write({
        'a/.git': '',
        'b/.git': '',
        'editor/settings.json': '{ "hpc.submit.exclude": ["usual/"] }',
        'editor/profiles/-5e1/settings.json': '{ "hpc.submit.exclude": ["patients/"] }',
        'editor/globalStorage/storage.json': JSON.stringify({
          profileAssociations: {
            workspaces: { [uriAt('a')]: '-5e1', [uriAt('b')]: '__default__profile__' },
          },
        }),
      });
      const context = await open(inEditor());
      assert.deepEqual((await findProject(context, at('a')))?.exclude, ['patients/']);
      assert.deepEqual((await findProject(context, at('b')))?.exclude, ['usual/']);
    });

    posixOnly(
      "the window's folder as it is spelt there, with the workspace's exclude list",
      async () => {
        write({
          'repo/.git': '',
          'repo/part/file': '',
          'x.code-workspace': '{ "settings": { "hpc.submit.exclude": ["private/"] } }',
        });
        fs.symlinkSync(at('repo/part'), at('link'));
        const HPC_WORKSPACE = JSON.stringify({
          folders: [at('link')],
          file: at('x.code-workspace'),
        });
        const find = async () => findProject(await open({ HPC_WORKSPACE }), at('repo/part'));
        assert.equal((await find())?.uri, URI.file(at('link')).toString());
        assert.deepEqual((await find())?.exclude, ['private/']);
        write({ 'repo/part/.vscode/settings.json': '{ "hpc.submit.exclude": ["own/"] }' });
        assert.deepEqual((await find())?.exclude, ['own/']);
      },
    );
  });
});
