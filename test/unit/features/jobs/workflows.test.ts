import assert from 'node:assert/strict';
import fc from 'fast-check';
import { arrange, AS_LISTED } from '../../../../src/features/jobs/arrangement';
import { JobEvents } from '../../../../src/features/jobs/history/events';
import type { History, Moves } from '../../../../src/features/jobs/history/history';
import { workflowRow } from '../../../../src/features/jobs/vscode/jobRows';
import { menuTags } from '../../../../src/features/jobs/vscode/menuOrder';
import { isNews, newsOf } from '../../../../src/features/jobs/vscode/news';
import { nameOf, withRuleFrom, workflowOf } from '../../../../src/features/jobs/workflows';
import type { Job } from '../../../../src/slurm/job';
import { examples, scratchFolder } from '../../../support/helpers';
import { aJob } from '../../../support/jobs';

const RUN = '3f2b8c1e-9d4a-4c6b-8e1f-0a2b3c4d5e6f';
const TASK = '/rnaseq/work/4f/0123456789abcdef0123456789abcd';
const ofRule = (id: number, state: string) =>
  aJob({
    id: `${id}`,
    state,
    name: RUN,
    comment: `rule_align_wildcards_s${id}`,
    endTime: 2000,
  });

describe("a workflow's jobs", () => {
  const at = scratchFolder();

  examples(
    (changes: Partial<Job>) => {
      const job = aJob({ workDir: '/thesis', ...changes });
      const workflow = workflowOf(job);
      return [nameOf(job), ...(workflow ? [workflow.name, workflow.tool] : [])].join('|');
    },
    [
      [{ name: RUN, comment: 'rule_all_plots' }, 'all_plots|thesis|Snakemake'],
      [{ name: `qc_${RUN}`, comment: 'rule_map_wildcards_a_1' }, 'map (a_1)|qc|Snakemake'],
      [{ id: '7_2', name: RUN, comment: 'rule_map_wildcards_a' }, 'map|thesis|Snakemake'],
      [{ name: 'snakejob.count_reads.1.sh' }, 'count_reads|thesis|Snakemake'],
      [{ name: `snakejob.qc_trim.${RUN}.sh` }, 'qc_trim|thesis|Snakemake'],
      [{ name: 'snakejob_count_reads_1' }, 'count_reads|thesis|Snakemake'],
      [{ name: 'snakejob.sh' }, 'snakejob.sh'],
      [
        { name: RUN, logPattern: '/t/.snakemake/slurm_logs/rule_map/%j.log' },
        'map|thesis|Snakemake',
      ],
      [{ name: RUN }, `${RUN}|thesis|`],
      [{ name: RUN, comment: 'my own' }, RUN],
      [{ comment: 'rule_of_thumb' }, 'train'],
      [{ name: 'nf-ALIGN_(s_1)', workDir: TASK }, 'ALIGN (s_1)|rnaseq|Nextflow'],
      [{ name: 'nf-NFCORE_RNASEQ_RNASEQ_MULTIQC', workDir: TASK }, 'MULTIQC|rnaseq|Nextflow'],
      [{ name: 'mine', workDir: TASK, command: `${TASK}/.command.run` }, 'mine|rnaseq|Nextflow'],
      [{ name: 'nf-test' }, 'nf-test'],
    ],
  );

  examples(
    (options: string) =>
      nameOf(withRuleFrom(`sbatch ${options} --wrap=python`, aJob({ name: RUN }))),
    [
      [
        '--output /my logs/%j.log --export=ALL --comment rule_map_wildcards_a b-1 -p cpu',
        'map (a b-1)',
      ],
      ['-o .snakemake/slurm_logs/rule_map/%j.log --export=ALL -A lab', 'map'],
      ['-o mine.log --export=ALL', RUN],
    ],
  );

  it('have no Resubmit at the head of their menus, and nothing about code', () => {
    const tags = (job: Job) => menuTags({ rows: [job], isArray: false });
    const own = tags(ofRule(1, 'FAILED'));
    assert.deepEqual(
      tags(aJob({ state: 'FAILED' })).filter((tag) => !own.includes(tag)),
      ['compareCode', 'compareJobs', 'restoreCode', 'debugJob', 'saveAsRun', 'resubmitFirst'],
    );
  });

  it('keep any text in their wildcards', () => {
    const text = fc.string({ unit: 'binary', minLength: 1 });
    fc.assert(
      fc.property(text, (wildcards) => {
        const job = aJob({ name: RUN, comment: `rule_map_wildcards_${wildcards}` });
        assert.equal(nameOf(job), `map (${wildcards})`);
      }),
      { seed: 1, examples: [['a\nb'], ['_wildcards_$&']] },
    );
  });

  it('share a row, in which and around which running and failed jobs come first', async () => {
    const jobs = [
      aJob({ id: '900', state: 'PENDING', submitTime: 5000 }),
      ...Array.from({ length: 497 }, (_, index) => ofRule(10 + index, 'PENDING')),
      { ...ofRule(6, 'COMPLETED'), comment: undefined },
      ofRule(5, 'FAILED'),
      ofRule(4, 'RUNNING'),
      aJob({ id: '3', state: 'FAILED', endTime: 6000 }),
      aJob({ id: '2', state: 'COMPLETED' }),
      aJob({ id: '1', state: 'FAILED', endTime: 4000 }),
    ];
    const [group] = await arrange(jobs, AS_LISTED);
    const [first, ...others] = group!.entries;
    assert.deepEqual(
      others.map((entry) => !('workflow' in entry) && entry[0].id),
      ['3', '900', '2', '1'],
    );
    assert.ok(first && 'workflow' in first);
    const row = workflowRow(first, { cluster: 'c', aliasOf: () => undefined, matches: () => true });
    assert.equal(row.description, '1 running · 1 failed · 497 pending · 1 completed · Snakemake');
    assert.deepEqual(
      row.expand!()!
        .slice(0, 3)
        .map(({ label }) => label),
      ['4 align (s4)', '5 align (s5)', '506 align (s506)'],
    );
  });

  it('bring one notification, though 500 start, end and fail one by one', async () => {
    const events = new JobEvents(at(), {} as History);
    const cluster = { config: { host: 'c' } } as Moves['cluster'];
    const news: string[] = [];
    for (let id = 1; id <= 500; id++) {
      const moved = [ofRule(id, 'RUNNING'), ofRule(id, id % 50 ? 'COMPLETED' : 'FAILED')];
      const families = moved.map((job) => [job] as const).filter((one) => isNews(one, 'all'));
      const claimed = families[0] ? await events.claim({ cluster, families }) : [];
      if (claimed[0]) news.push(newsOf('c', claimed));
    }
    assert.deepEqual(news, [
      "Job 50 align (s50) on c: failed after 5m. If more of the workflow's jobs fail, the Jobs view shows them.",
    ]);
  });
});
