// What users have stored must keep opening. So a fixture gains new fields, and loses or changes none.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { globSync } from 'tinyglobby';
import * as v from 'valibot';
import manifest from '../../package.json';
import { Store } from '../../src/base/store';
import type { Cluster } from '../../src/cluster/cluster';
import { Feed } from '../../src/cluster/feed';
import { parseClusters } from '../../src/cluster/settings';
import { builtImages } from '../../src/cluster/storage/images';
import { jobsOfPreset } from '../../src/features/attach/ourJobs';
import { parsePresets, recipeSchema } from '../../src/features/attach/presets';
import { KnownFacts } from '../../src/features/editing/knownFacts';
import { ActivityStore } from '../../src/features/runs/activity';
import { Editors } from '../../src/features/shared/editors';
import { onUnreadable, REMEMBERED, remembered } from '../../src/features/shared/remembered';
import { Tokens } from '../../src/features/submit/tokens';
import type { Workbench } from '../../src/features/workbench';
import { knownKeys } from '../../src/remote/builtin/hostKeys';
import type { RemoteCommand } from '../../src/remote/command';
import { settingsOf } from '../../src/remote/config/effective';
import { ensureClientKey } from '../../src/remote/keys';
import { draftName } from '../../src/remote/transfer/drafts';
import { profileSchema } from '../../src/sites/profile';
import { readReceipt } from '../../src/slurm/sbatch';
import { linuxOnly, scratchFolder } from '../support/helpers';
import { offlineWorkbench, runHere } from '../support/offline';
import { unfilledFields } from '../support/schemas';
import { secretsInMemory } from '../support/secrets';

const ACCOUNT = { user: 'researcher', home: '/home/researcher' };
const THESIS = { name: 'thesis', uri: 'file:///home/ann/thesis' };

function countInSource(pattern: RegExp): number {
  const sources = globSync('src/**/*.ts').map((file) => fs.readFileSync(file, 'utf8'));
  return sources.join('\n').match(pattern)?.length ?? 0;
}

function storesIn(value: unknown, seen = new Set<unknown>()): Store<unknown>[] {
  if (typeof value !== 'object' || value === null || seen.has(value)) return [];
  seen.add(value);
  if (value instanceof Store) return [value];
  return Object.values(value).flatMap((part) => storesIn(part, seen));
}

describe('what we store', () => {
  const at = scratchFolder();
  const textOf = (file: string) => fs.readFileSync(file, 'utf8');
  const jsonAt = (file: string) => JSON.parse(textOf(at(file)));
  let workbench: Workbench;
  let cluster: Cluster;

  beforeEach(() => {
    fs.cpSync('test/fixtures/stored', at(), { recursive: true });
    workbench = offlineWorkbench(at());
    workbench.clusters.configure([{ name: 'hlrn' }]);
    cluster = workbench.clusters.get('hlrn');
  });
  afterEach(() => workbench.dispose());

  describe('files of records', () => {
    async function stores(): Promise<Store<unknown>[]> {
      const { projects, history } = workbench;
      const folder = await projects.folderOf(cluster, ACCOUNT, THESIS);
      const ledger = await projects.ledgerOf(cluster, THESIS.uri, folder);
      return storesIn([
        workbench,
        ledger,
        projects.downloadsInto(THESIS),
        new ActivityStore(at('storage'), cluster, folder),
        history.of(cluster),
        new KnownFacts(at('storage'), workbench.log),
        new Editors(at('ssh')),
      ]);
    }

    it('each have a fixture with every optional field, which opens whole', async () => {
      const all = await stores();
      assert.equal(all.length, countInSource(/new Store\b/g), 'a store is missing from this test');
      for (const store of all) {
        const { records } = JSON.parse(textOf(store.file));
        assert.notDeepEqual(records, [], store.file);
        assert.deepEqual(await store.read(), records);
        assert.deepEqual(v.parse(v.array(store.record), records), records);
        assert.deepEqual(unfilledFields(store.record, records), [], store.file);
      }
    });

    it("keep a newer version's fields in the records that we leave alone", async () => {
      for (const store of await stores()) {
        const [first] = JSON.parse(textOf(store.file)).records;
        if (typeof first !== 'object' || Array.isArray(first)) continue;
        const records = [{ ...first, newer: 'kept' }];
        fs.writeFileSync(store.file, JSON.stringify({ version: 1, records }));
        await store.update((known) => [...known, first]);
        assert.deepEqual(JSON.parse(textOf(store.file)).records, [...records, first], store.file);
      }
    });

    it('are never overwritten when they are newer or damaged', async () => {
      for (const store of await stores()) {
        const text = textOf(store.file);
        const newer = text.replace('"version": 1', '"version": 2');
        for (const content of [newer, text.slice(0, -9), text.replace('[', '[null,'), '']) {
          fs.writeFileSync(store.file, content);
          const emptying = store.update(() => []);
          await assert.rejects(emptying, { summary: `Can't read ${store.file}.` });
          assert.equal(textOf(store.file), content);
        }
      }
    });
  });

  it("opens a job's version, and stores the same files under the same id", async () => {
    const { versions } = workbench.projects;
    const { version } = (await workbench.jobRecords.of(cluster)).at(-1)!.origin!.run!;
    const items = await versions.load(version);
    assert.equal(String(await versions.read(items, 'main.py')), 'print(1)\n');
    assert.equal(await versions.save(items, assert.fail), version);
  });

  it("opens each of a cluster's readings", async () => {
    const feeds = Object.entries(cluster).filter(([, part]) => part instanceof Feed);
    assert.equal(feeds.length, fs.readdirSync(at('storage/readings/bb3703eed22e')).length);
    for (const [name, { shared }] of feeds) {
      const [, items = ''] = textOf(at(`storage/readings/bb3703eed22e/${name}.json`)).split('\n');
      assert.deepEqual((await shared.read())?.value, JSON.parse(items), name);
    }
  });

  it('opens an imported profile, and refuses one with a newer key', () => {
    const profile = jsonAt('storage/sites/example.json');
    assert.deepEqual(workbench.sites.get('example'), profile);
    assert.deepEqual(unfilledFields(profileSchema, [profile]), []);
    fs.writeFileSync(at('storage/sites/newer.json'), JSON.stringify({ ...profile, motto: 'a' }));
    assert.throws(() => workbench.sites.get('newer'), /Can't read the site profile/);
  });

  it("reaches each job by our SSH config, and knows the job's host key", async () => {
    const { file, knownHostsFile } = workbench.sshConfig;
    for (const { alias, port, hostKey } of await workbench.sshConfig.entries('job')) {
      const host = await settingsOf({ configFile: file }, alias);
      const [known] = await knownKeys([knownHostsFile], host.get('hostkeyalias') ?? '');
      assert.equal(host.get('port'), String(port));
      assert.equal(`${known?.type} ${known?.key.toString('base64')}`, hostKey);
    }
  });

  it('keeps the key for attaching when its public half is lost, and never replaces a damaged one', async () => {
    const { keyFile } = workbench.sshConfig;
    const publicKey = await ensureClientKey(keyFile);
    fs.rmSync(`${keyFile}.pub`);
    assert.equal(await ensureClientKey(keyFile), publicKey);
    fs.rmSync(`${keyFile}.pub`);
    fs.writeFileSync(keyFile, 'damaged');
    await assert.rejects(ensureClientKey(keyFile), /Can't read the key .* Move the file away/);
    assert.equal(textOf(keyFile), 'damaged');
  });

  it('opens the settings, which fill every field of the manifest', () => {
    const { properties } = manifest.contributes.configuration;
    const settings = jsonAt('editor/settings.json');
    const { 'hpc.clusters': clusters, 'hpc.presets': presets } = settings;
    assert.deepEqual(Object.keys(settings), Object.keys(properties).sort());
    assert.deepEqual(parseClusters(clusters), { configs: clusters, problems: [] });
    assert.deepEqual(
      Object.keys(clusters[0]),
      Object.keys(properties['hpc.clusters'].items.properties),
    );
    assert.deepEqual(parsePresets(presets), { all: presets, faults: [] });
    assert.deepEqual(unfilledFields(recipeSchema, presets), []);
  });

  describe("the editor's state", () => {
    const memoryOf = (state: Record<string, unknown>) => ({
      keys: () => Object.keys(state),
      get: (key: string) => state[key],
      update: async (key: string, value: unknown) => void (state[key] = value),
    });

    it('has a fixture for every key, which opens whole', () => {
      const state = jsonAt('editor/state.json');
      for (const name of Object.keys(REMEMBERED) as (keyof typeof REMEMBERED)[]) {
        const key = Object.keys(state).find((stored) => stored.startsWith(name));
        assert.ok(key, `${name} has no fixture`);
        const subject = key.slice(name.length);
        assert.deepEqual(remembered(memoryOf(state), name, subject).get(), state[key]);
        assert.deepEqual(unfilledFields(REMEMBERED[name], [state[key]]), []);
      }
      const bypasses = /\b(memory|globalState|workspaceState)\.get(?!\(\))/g;
      assert.equal(countInSource(bypasses), 2, 'only vscode/remembered.ts may read the state');
    });

    it("reports a value that it can't read, and never overwrites it", async () => {
      const state = { addedFolders: { version: 2 } };
      const folders = remembered(memoryOf(state), 'addedFolders');
      const reported: string[] = [];
      const listener = onUnreadable((key) => reported.push(key));
      assert.equal(folders.get(), undefined);
      await folders.set([]);
      listener.dispose();
      assert.deepEqual(reported, ['addedFolders', 'addedFolders']);
      assert.deepEqual(state, { addedFolders: { version: 2 } });
    });
  });

  describe('tokens', () => {
    async function tokensFrom(stored: string) {
      const secrets = secretsInMemory();
      await secrets.store('tokens', stored);
      return { secrets, tokens: new Tokens(secrets, async () => 'laptop') };
    }

    it('open whole, and make the same file on the cluster', async () => {
      const { tokens } = await tokensFrom(jsonAt('editor/secrets.json').tokens);
      const names = (await tokens.list()).map(({ name }) => name);
      let sent = '';
      const run = async ({ stdin }: RemoteCommand<void>) => void (sent = String(stdin));
      const listener = { connect: async () => ACCOUNT, run } as unknown as Cluster;
      await tokens.deliver(listener, names);
      assert.equal(sent, textOf(at('cluster/tokens/646a347bc2aa')));
    });

    it("that can't be read stay until they are cleared", async () => {
      for (const stored of ['[{"name":"A"', '{"version":2}']) {
        const { secrets, tokens } = await tokensFrom(stored);
        await assert.rejects(tokens.set({ name: 'B', value: 'b' }), /Can't read your stored/);
        assert.equal(await secrets.get('tokens'), stored);
        await tokens.clear();
        assert.deepEqual(await tokens.list(), []);
      }
    });
  });

  describe('on the cluster', () => {
    it("finds a project's folder, an unfinished file and a preset's job by their names", async () => {
      assert.deepEqual(jsonAt('cluster/names.json'), {
        project: await workbench.projects.nameOf(THESIS),
        draft: draftName('data.tar', 1024, 1798209372000),
      });
      const [{ jobs }] = jsonAt('storage/history/e5fe2845d3b9.json').records;
      assert.equal(jobsOfPreset(jobs, { preset: 'a100' })[0]?.id, '2');
    });

    linuxOnly('reads a receipt', () => {
      const [receipt = ''] = fs.readdirSync(at('cluster/receipts'));
      const outcome = runHere(readReceipt(at('cluster/receipts', receipt)));
      const warnings = 'sbatch: the time limit was rounded up';
      assert.deepEqual(outcome, {
        kind: 'submitted',
        jobId: '1',
        warnings,
        sentAt: Number(textOf(at('cluster/receipts', receipt, 'time'))) * 1000,
      });
    });

    linuxOnly('reads the list of what was built', () => {
      const list = at('cluster/built');
      fs.writeFileSync(list, textOf(list).replaceAll(`${ACCOUNT.home}/hpc-workbench`, at()));
      for (const file of ['environments/torch/pyvenv.cfg', 'images/torch.sif']) {
        fs.cpSync(list, at(file));
      }
      const kinds = runHere(builtImages(list)).map(({ kind }) => kind);
      assert.deepEqual(kinds, ['venv', 'sif']);
    });
  });
});
