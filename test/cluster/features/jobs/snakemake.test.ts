import assert from 'node:assert/strict';
import { WorkflowEnds } from '../../../../src/features/jobs/history/workflowEnds';
import { readLog } from '../../../../src/features/jobs/logs/jobLog';
import { newsOfEnd } from '../../../../src/features/jobs/vscode/news';
import { nameOf, workflowOf } from '../../../../src/features/jobs/workflows';
import { Shell } from '../../../support/command';
import { eventually } from '../../../support/eventually';
import { asSnakemake, forgetEndedJobs, untilAccounted } from '../../../support/jobs';
import { liveJobs, onLogin } from '../../../support/lab';
import { Laptop } from '../../../support/laptop';
import { startSnakemake, untilFile } from '../../../support/snakemake';

/** A command that runs Snakemake 8 or later with its Slurm plugin, which no package of Debian's has. */
const CURRENT = process.env.HPC_SNAKEMAKE;

describe('Snakemake #full', function () {
  this.timeout(600_000);
  const laptop = new Laptop();
  const shell = new Shell(laptop);

  function follows(options: string, aligns: string[], program?: string): void {
    it(`names the jobs of ${options}, and tells each run's end once`, async function () {
      // Debian 12's package doesn't run on the Python of Debian 13.
      if (process.env.HPC_SLURM && !program) this.skip();
      const watch = (window = laptop.openWindow()) => {
        const ends = new WorkflowEnds(window);
        window.history.onDidMove((moves) => ends.note(moves));
        return { ends, window, cluster: window.clusters.get('hlrn') };
      };
      const windows = [watch(laptop.workbench), watch()];
      const look = async () => {
        const news: string[] = [];
        for (const { ends, window, cluster } of windows) {
          await cluster.jobs.refresh();
          await window.history.of(cluster).update();
          for (const end of await ends.claim(cluster, () => true))
            news.push(newsOfEnd('hlrn', end));
        }
        return news;
      };
      const jobs = () =>
        laptop.workbench.history
          .of(laptop.cluster)
          .jobs.filter(({ workDir }) => workDir.endsWith(folder));
      const folder = `rna${options.replace(/\W/g, '').slice(0, 8)}`;
      await look();

      await startSnakemake(folder, options, program);
      await eventually('both are queued', async () => (await liveJobs()).length === 2, 120_000);
      assert.deepEqual(await look(), []);
      assert.deepEqual(jobs().map(nameOf).sort(), aligns);
      assert.equal(new Set(jobs().map((job) => workflowOf(job)!.key)).size, 1);
      assert.match(await shell.text('jobs'), /^\d+\talign\b/m);

      await onLogin('cd "$1"; touch bad go', folder);
      await untilFile(`${folder}/ended`);
      assert.deepEqual(await look(), [
        `Workflow ${folder} on hlrn stopped with 2 of 4 steps done.`,
      ]);
      const failed = jobs().find(({ state }) => state === 'FAILED')!;
      assert.equal(nameOf(failed), 'count_reads');
      assert.match(
        (await readLog(laptop.workbench, laptop.cluster, failed.id)).text,
        /^counting$/m,
      );

      await onLogin('rm "$1/bad"', folder);
      await startSnakemake(folder, options, program);
      await untilFile(`${folder}/waits`);
      assert.deepEqual(await look(), [], 'An empty queue is no end.');
      // A window that opens only now is left to tell of it.
      windows.splice(0, 1, watch());
      assert.deepEqual(await look(), []);
      windows.splice(1);
      await onLogin('touch "$1/last"', folder);
      await untilFile(`${folder}/ended`);
      assert.deepEqual(await look(), [
        `Workflow ${folder} on hlrn completed with 2 of 2 steps done.`,
      ]);
      windows.push(watch());
      assert.deepEqual(await look(), []);
    });
  }

  async function namesUnseen(ids: string[], names: string[]): Promise<void> {
    await untilAccounted(ids);
    const rows = (await shell.text('jobs', '--all')).split('\n').map((row) => row.split('\t'));
    assert.deepEqual(ids.map((id) => rows.find(([first]) => first === id)?.[1]).sort(), names);
  }

  follows('--cluster sbatch', ['align', 'align']);
  follows('--slurm --default-resources slurm_partition=cpu', ['align', 'align']);

  it('names a job that only accounting tells of', async () => {
    await forgetEndedJobs();
    await namesUnseen([await asSnakemake('align_wildcards_s 1', 'true')], ['align (s 1)']);
  });

  if (!CURRENT) return;
  const options = '--executor slurm --slurm-init-seconds-before-status-checks 2';
  follows(options, ['align (s1)', 'align (s2)'], CURRENT);

  it('names the jobs of --executor slurm that only accounting tells of', async () => {
    await forgetEndedJobs();
    await onLogin('mkdir unseen; touch unseen/{go,last}');
    await startSnakemake('unseen', options, CURRENT);
    await untilFile('unseen/ended');
    const said = await onLogin('cat unseen/said');
    await namesUnseen(said.match(/(?<=SLURM jobid )\d+/g)!, [
      'align (s1)',
      'align (s2)',
      'count_reads',
    ]);
  });
});
