import assert from 'node:assert/strict';
import { diagnose } from '../../../src/features/jobs/diagnosis/diagnose';
import { suggestions } from '../../../src/features/jobs/diagnosis/waste';
import { withinRules } from '../../../src/features/submit/options';
import { sbatch } from '../../../src/languages/sbatch';
import { snippetsAt } from '../../../src/languages/sbatch/snippets';
import { fillTemplate, TEMPLATES } from '../../../src/languages/sbatch/templates';
import { obeying } from '../../../src/sites/jobRules';
import { parseProfile } from '../../../src/sites/parse';
import { Sites } from '../../../src/sites/sites';
import type { ClusterFacts, NodeGroup } from '../../../src/slurm/facts';
import { examples } from '../../support/helpers';
import { aJob } from '../../support/jobs';
import { fixed } from '../../support/languages';

const sites = new Sites();
const script = (options: string) => `#!/bin/bash\n#SBATCH ${options}\ntrue\n`;

function factsWith(...gpus: string[]): ClusterFacts {
  const node = { partition: 'gpu', isDefault: true, cpus: 64, megabytes: 500_000, nodeCount: 8 };
  const rest = { maxMinutes: null, maxNodes: null, features: [], hostlist: 'n[1-8]' };
  const nodeGroups = gpus.map((gres): NodeGroup => ({ ...node, ...rest, gres }));
  return { nodeGroups, accounts: [], qosLimits: [], qosNames: [], options: [], edfNames: [] };
}

function objections(name: string, text: string, facts?: ClusterFacts): string[] {
  return sbatch
    .check(
      { text, encoding: 'utf-8' },
      { site: sites.get(name), cluster: facts && { name, facts } },
    )
    .filter(({ code }) => code === 'site-rule')
    .map(({ message }) => message.replace(sites.get(name).name, 'SITE'));
}

/** A snippet as it stands if each default is taken. */
const accepted = (snippet: string) =>
  snippet.replace(/(?<!\\)\$\{\d+(?::([^}]*)|\|([^,|]*)[^}]*)\}/g, '$1$2');

describe("a site's rules for jobs", () => {
  const trillium = sites.get('alliance/trillium-gpu');
  const wrongCount = (count: number) =>
    `At SITE a job's GPUs must number 1 or a multiple of 4, and this asks for ${count}.`;

  examples(
    (options: string) => objections('alliance/trillium-gpu', script(`-N 1 -t 15 ${options}`)),
    [
      ['-G 1', []],
      ['-N 2 --gpus-per-node=h100:4', []],
      ['', ['SITE needs --gpus-per-node or --gpus or --gres for every job.']],
      ['-G 1 --mem 4G', ['SITE refuses --mem. Leave it out.']],
      ['-G 1 -t 14', ['SITE takes no job of under 15 minutes.']],
      ['-G 1 -t 5 -p debug', []],
      ['--gres=gpu:h100:3', [wrongCount(3)]],
      ['-N 2 --gpus-per-node=1', [wrongCount(2)]],
      ['--gpus=6', [wrongCount(6)]],
      ['--gpus-per-node=$N', []],
    ],
  );

  examples(
    (options: string) => fixed(sbatch, script(options), { site: trillium }),
    [
      ['-N 1 -t 15 -G 1\n#SBATCH --mem=4G # plenty', script('-N 1 -t 15 -G 1')],
      ['-N 1 -t 15 --mem 4G -G 1', script('-N 1 -t 15  -G 1')],
      ['-N 1 -t 5 -G 1', script('-N 1 -t 00:15:00 -G 1')],
      ['-N 1 -t 15 --gres=gpu:h100:2', script('-N 1 -t 15 --gres=gpu:h100:4')],
    ],
  );

  examples(
    (gpus: string) =>
      objections(
        'alliance/tamia',
        script(`-t 60 --gpus-per-node=${gpus}`),
        factsWith('gpu:h100:4', 'gpu:h200:8'),
      ),
    [
      ['h100:4', []],
      ['h200:8', []],
      ['h200:4', ["At SITE a job takes all of a node's 8 GPUs."]],
    ],
  );

  it('are kept by every template at every built-in host', () => {
    const names = sites
      .ids()
      .flatMap((id) => [id, ...sites.get(id).hosts.map(({ name }) => `${id}/${name}`)]);
    for (const facts of [undefined, factsWith('gpu:h200:8')])
      for (const name of names)
        for (const template of TEMPLATES) {
          const text = accepted(fillTemplate(template, sites.get(name), facts));
          assert.deepEqual(objections(name, text, facts), [], `${name}: ${text}`);
        }
  });

  it('give a template the modules that all others need', () => {
    const template = TEMPLATES.find(({ name }) => name === 'Job in Apptainer')!;
    assert.deepEqual(fillTemplate(template, trillium).match(/(?<=^module load ).*/gm), [
      'StdEnv/2023',
      'apptainer',
    ]);
  });

  examples(
    (name: string) => obeying(sites.get(name), { time: 5, mem: '4G' }),
    [
      ['generic', { time: 5, mem: '4G' }],
      ['dei', { time: 5, mem: '4G', ntasks: 1 }],
      ['alliance/trillium-gpu', { time: 15, nodes: 1, 'gpus-per-node': 1 }],
      ['nersc', { time: 5, mem: '4G', constraint: 'cpu', qos: 'regular' }],
      ['tacc/vista', { time: 5, nodes: 1, ntasks: 1, partition: 'gg' }],
    ],
  );

  examples(
    ([name, options]: string[]) => withinRules(sites.get(name), options!.split(' ')).join(' '),
    [
      [['generic', '--mem 4G -t 5'], '--mem 4G -t 5'],
      [['alliance/trillium-gpu', '--mem 4G -t 5 -G 2'], '-G 2 --time=15'],
      [['alliance/trillium-gpu', '-p debug -t 5'], '-p debug -t 5'],
      [['nersc', '-G 1 -q shared'], '--constraint=gpu -G 1 -q shared'],
      [['lumi', '-G 1'], '--partition=small-g -G 1'],
    ],
  );

  examples(
    (name: string) => {
      const offered = snippetsAt('#!/bin/sh\nsbatch-g', 18, sites.get(name));
      const text = accepted(offered.find(({ label }) => label === 'sbatch-gpu')!.text!);
      return text.match(/--(mem|gpus-per-node|constraint|partition)\S*/g)!.join(' ');
    },
    [
      ['alliance/trillium-gpu', '--gpus-per-node=1'],
      ['tacc/vista', '--partition=gh'],
    ],
  );

  examples(
    (text: string) => snippetsAt(text, text.length, trillium).length > 0,
    [
      ['', true],
      ['s', true],
      ['true\nsb', true],
      ['true\ns', false],
      ['true\n', false],
      ['echo sbatch-', false],
    ],
  );

  it("are kept by the fixes on a job's page", () => {
    const job = aJob({ megabytes: 65_536, secondsUsed: 60, secondsLimit: 86_400 });
    const site = parseProfile('name: a\nslurm: { forbiddenOptions: [mem], minMinutes: 60 }', 'f');
    const advice = suggestions({ ...job, state: 'COMPLETED' }, { megabytes: 1024 }, site);
    assert.deepEqual(
      advice.map(({ fix }) => fix?.title),
      ['Set the time limit to 1h'],
    );
    const { forbiddenOptions } = site.slurm;
    const found = diagnose({
      job: { ...job, state: 'OUT_OF_MEMORY' },
      logs: [],
      forbiddenOptions,
    })!;
    assert.deepEqual(found.fixes, []);
    assert.match(found.advice, /takes no --mem/);
  });
});
