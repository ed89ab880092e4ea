import assert from 'node:assert/strict';
import { renamed } from '../../../../src/cluster/settings';
import { FolderListings } from '../../../../src/features/editing/folderListings';
import { KnownFacts } from '../../../../src/features/editing/knownFacts';
import {
  estimateStart,
  lookUpPaths,
  newEdf,
  newJobScript,
} from '../../../../src/features/editing/operations';
import { describeCheck, pickJobTemplate } from '../../../../src/features/editing/questions';
import { sbatch } from '../../../../src/languages/sbatch';
import { TEMPLATES } from '../../../../src/languages/sbatch/templates';
import { STARTERS } from '../../../../src/languages/starters';
import { asRoot, HOME, liveJobs, onLogin } from '../../../support/lab';
import { findingsOf, labelsAt, summaries, withDefaults } from '../../../support/languages';
import { Laptop } from '../../../support/laptop';
import { ScriptedUser } from '../../../support/user';

describe("a cluster's facts for the editor", () => {
  const laptop = new Laptop();
  const known = (): KnownFacts => new KnownFacts(laptop.storage, laptop.workbench.log);
  const calls = (label: string): number => laptop.log.filter((line) => line.includes(label)).length;

  it('come from Slurm, and feed completion and checks', async () => {
    await onLogin('mkdir .edf; touch .edf/{torch.toml,notes.txt}');
    await asRoot(
      'login',
      'scontrol update NodeName=ggpu101 AvailableFeatures=inet,80gb; sacctmgr -i add qos brief MaxWall=10',
    );
    const facts = (await known()
      .refresh(laptop.cluster)
      .finally(() =>
        asRoot(
          'login',
          'scontrol update NodeName=ggpu101 ActiveFeatures= AvailableFeatures=; sacctmgr -i delete qos brief',
        ),
      ))!;
    const context = { cluster: { name: 'hlrn', facts } };
    const offered = (option: string): string[] =>
      labelsAt(sbatch, `#SBATCH ${option}▮`, context).sort();
    assert.deepEqual(['-p', '-A', '-q', '-G', '-C', '-w', '--environment='].map(offered), [
      ['cpu', 'debug', 'grete:shared'],
      ['science'],
      ['normal'],
      ['a100:1', 'rtx:1'],
      ['80gb', 'inet'],
      ['ggpu101', 'runner-01'],
      ['torch'],
    ]);
    assert.deepEqual(facts.qosLimits, [{ name: 'brief', maxMinutes: 10 }]);
    assert.ok(facts.options.includes('--partition') && facts.options.includes('--mem'));
    assert.deepEqual(
      summaries(sbatch, '#!/bin/sh\n#SBATCH -p debug -t 31 -c 9 -G a100:1 --mem=32000', context),
      ['warning over-limit: 31', 'warning over-limit: 9', 'warning not-on-cluster: a100'],
    );
  });

  it('are read once per login, never cause one, and outlive the window', async () => {
    const facts = known();
    assert.equal(await facts.get(laptop.cluster), undefined);
    assert.equal(laptop.cluster.snapshot.connection.status, 'idle');

    await laptop.cluster.connect();
    await Promise.all(Array.from({ length: 20 }, () => facts.get(laptop.cluster)));
    assert.equal(calls('sinfo --all --exact'), 1);

    const stored = JSON.parse(JSON.stringify(facts.peek(laptop.cluster)));
    const offline = laptop.openWindow().clusters.get('hlrn');
    assert.deepEqual(await known().get(offline), stored);
    assert.equal(offline.snapshot.connection.status, 'idle');
    const { clusters } = laptop.openWindow();
    clusters.configure([renamed(offline.config, 'grete')]);
    assert.deepEqual(await known().get(clusters.get('grete')), stored);
  });

  it('fill in job scripts that the scheduler accepts, with nothing queued or written', async () => {
    const cluster = laptop.use({ site: 'dei' });
    const context = { facts: known(), sites: laptop.workbench.sites };
    await context.facts.refresh(cluster);
    const before = await onLogin('ls -A');
    for (const template of TEMPLATES) {
      const text = withDefaults(await newJobScript(context, template, cluster));
      const { startsAt, details } = await estimateStart(cluster, text);
      assert.ok(Math.abs(startsAt! - Date.now()) < 120_000, template.name);
      assert.match(details, /^using \d+ processors .* in partition cpu$/);
    }
    await assert.rejects(
      estimateStart(cluster, '#!/bin/sh\n#SBATCH -p nope\n'),
      /would refuse.*invalid partition/,
    );
    assert.deepEqual([await liveJobs(), await onLogin('ls -A')], [[], before]);
  });

  it("give a new script the user's account and the site's module, and a check its verdict", async () => {
    const cluster = laptop.use({ site: 'gwdg' });
    await cluster.connect();
    const user = new ScriptedUser().answers('New Job Script for hlrn', 'Job in Apptainer');
    const context = { facts: known(), sites: laptop.workbench.sites };
    const snippet = await newJobScript(context, await pickJobTemplate(user, cluster), cluster);
    assert.match(withDefaults(snippet), /--account=science[^]*module load apptainer/);

    const text = '#!/bin/sh\n#SBATCH -o ~/a\n';
    const estimate = await estimateStart(cluster, text);
    const { message, hasProblems } = describeCheck('a on hlrn', estimate, findingsOf(sbatch, text));
    assert.match(message, /^a on hlrn: sbatch would start it now, using .* 1 problem found.$/);
    assert.ok(hasProblems);
    assert.deepEqual(describeCheck('b on hlrn', undefined, []), {
      message: 'b on hlrn: its paths were looked up. No problems found.',
      hasProblems: false,
    });
  });

  it('give a new EDF the areas that the site has, and no other', async () => {
    const mounts = async (site?: string): Promise<string> =>
      withDefaults(await newEdf(STARTERS.edf[0]!, laptop.use({ site }))).split('\n')[1]!;
    const both = ['/iopsstor', '/capstor'].map((top) => `${top}/scratch/cscs/\${USER}`);
    assert.equal(
      await mounts('cscs'),
      `mounts = [${both.map((path) => `"${path}:${path}"`).join(', ')}]`,
    );
    assert.equal(await mounts(), 'mounts = ["${HOME}:${HOME}"]');

    await onLogin('mkdir work; echo "export WORK=~/work SCRATCH=/gone" >.bash_profile');
    await laptop.use({ site: 'cscs' }).connect();
    assert.equal(await mounts('cscs'), 'mounts = ["${WORK}:${WORK}"]');
  });

  it('include which paths exist, with variables filled in and nothing run', async () => {
    await laptop.cluster.connect();
    const expected = new Map<string, unknown>([
      ['${HOME}/.ssh', 'present'],
      ['${NOT_SET:-/home}/${USER}', 'present'],
      [`${HOME}/no/such file`, 'missing'],
      ['/home/colleague/data', 'unknown'],
      ['${NOT_SET}/a', { unset: 'NOT_SET' }],
      ['/$(touch ran)', 'unknown'],
    ]);
    assert.deepEqual(await lookUpPaths(laptop.cluster, [...expected.keys()]), expected);
    assert.equal(await onLogin('ls'), '');
  });

  it("include a folder's names, listed once while a path is typed", async () => {
    await onLogin('mkdir -p "my data/sets"; touch "my data/a.sqsh"');
    const listings = new FolderListings();
    const list = (): Promise<string[]> => listings.list(laptop.cluster, '${HOME}/my data/');
    assert.deepEqual(await list(), []);
    await laptop.cluster.connect();
    assert.deepEqual(
      [await list(), await list()],
      [
        ['a.sqsh', 'sets/'],
        ['a.sqsh', 'sets/'],
      ],
    );
    assert.equal(calls('paths list'), 1);
  });
});
