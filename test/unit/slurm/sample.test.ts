import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { parseSample } from '../../../src/slurm/sampler';
import { linuxOnly } from '../../support/helpers';

/** Holds 64 MiB, and forks five workers that share it. All end with their input. */
const WORKERS = `my $data = ''; vec($data, 64 * 2**20, 8) = 1;
  for (1 .. 5) { fork or <STDIN>, exit }
  $| = 1; print 'ready'; <STDIN>`;

describe("a job's sample", () => {
  linuxOnly('counts once the memory that its processes share', async () => {
    const env = { ...process.env, SLURM_JOB_ID: randomUUID(), SLURMD_NODENAME: 'node' };
    const job = spawn('perl', ['-e', WORKERS], { env });
    try {
      await once(job.stdout, 'data');
      // One sample, with no pause after it.
      const script = 'sleep() { exit; }; source src/slurm/sample.sh 600';
      const line = String(execFileSync('bash', ['-c', script], { env })).trim();
      const megabytes = parseSample(line)?.megabytes ?? 0;
      assert.ok(megabytes > 60 && megabytes < 100, line);
    } finally {
      job.stdin.end();
    }
  });
});
