// HPC_SOAK sets the number of refreshes.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { queryObjects } from 'node:v8';
import { jobsView } from '../../src/features/jobs/vscode/jobsView';
import { clustersView } from '../../src/features/setup/vscode/clustersView';
import { storageView } from '../../src/features/storage/vscode/storageView';
import { soon } from '../support/eventually';
import { onLogin, sbatch } from '../support/lab';
import { Laptop } from '../support/laptop';
import { heldShells, processes } from './processes';

const REFRESHES = Number(process.env.HPC_SOAK || 10_000);
const SAMPLES = 5;
/** So often a job changes, and all else is read too, as by the Refresh button. */
const FULL_REFRESH_EVERY = 40;

type Sample = ReturnType<typeof sample>;

/** What may be gained after the first sample. */
const SLACK: Sample = {
  'heap, KiB': 1024,
  // Each listener is a function.
  functions: 40,
  promises: 40,
  handles: 0,
  'shell, KiB': 256,
  "shell's handles": 0,
  "cluster's processes": 0,
};

function sample() {
  const [server] = heldShells();
  // Counting collects the garbage first.
  const functions = queryObjects(Function, { format: 'count' });
  const promises = queryObjects(Promise, { format: 'count' });
  return {
    'heap, KiB': Math.round(process.memoryUsage().heapUsed / 1024),
    functions,
    promises,
    handles: readdirSync('/proc/self/fd').length,
    'shell, KiB': server!.memoryKib,
    "shell's handles": readdirSync(`/proc/${server!.id}/fd`).length,
    "cluster's processes": processes().filter(({ isResearchers }) => isResearchers).length,
  };
}

describe('a soak', () => {
  const laptop = new Laptop();

  it(`keeps memory, handles and listeners flat over ${REFRESHES} refreshes`, async function () {
    this.timeout(120_000 + 1000 * REFRESHES);
    const { cluster, workbench } = laptop;
    const jobs = await Promise.all([1, 2, 3, 4, 5].map(() => sbatch('--hold')));
    let labels: string[] = [];
    workbench.clusters.onDidChange(async () => {
      const snapshots = [cluster.snapshot];
      const views = [
        await jobsView(snapshots, []),
        clustersView(snapshots, []),
        storageView(snapshots),
      ];
      labels = views.flatMap(({ rows }) => rows.map(({ label }) => label));
    });
    cluster.watch(new Set(['jobs', 'partitions', 'storage']));
    await cluster.connect();

    const samples: Record<number, Sample> = {};
    for (let count = 1; count <= REFRESHES; count++) {
      if (count % FULL_REFRESH_EVERY === 1) {
        await onLogin('scontrol update "job=$1" "name=$2"', jobs[0]!, `turn-${count}`);
        await cluster.refresh();
        await soon('it is drawn', () => assert.match(labels.join(), RegExp(`turn-${count}\\b`)));
      } else await cluster.jobs.refresh();
      laptop.log = [];
      if (count % Math.floor(REFRESHES / SAMPLES) === 0) samples[count] = sample();
    }

    console.table(samples);
    const [first] = Object.values(samples);
    // A request in the background holds a little more for a moment.
    await soon('it is as it was', () => {
      const last = sample();
      for (const [what, slack] of Object.entries(SLACK) as [keyof Sample, number][]) {
        assert.ok(
          last[what] - first![what] <= slack,
          `${what}: ${first![what]}, then ${last[what]}`,
        );
      }
    });
  });
});
