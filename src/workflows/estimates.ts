import pMap from 'p-map';
import { hasKind, toHpcError } from '../base/errors';
import { formatDuration } from '../base/units';
import type { Cluster } from '../cluster/cluster';
import { directiveWords, optionValue } from '../languages/sbatch/directives';
import { limitMinutes } from '../languages/sbatch/quantities';
import type { Partition } from '../slurm/sinfo';
import { testOnly } from '../slurm/testOnly';

/** Each makes the scheduler plan the whole queue. */
const ASKED_AT_ONCE = 2;

export interface Start {
  /** Absent where the site chooses it. */
  readonly partition?: Partition;
  /** Null if Slurm gave none, as for a job that doesn't fit. */
  readonly startsAt: number | null;
  /** Why the job doesn't fit there. */
  readonly obstacle?: string;
}

/** When a job would start on each partition, the soonest first. Nothing is submitted. */
export async function estimateStarts(
  cluster: Cluster,
  script: Buffer,
  sbatchArgs: readonly string[],
  signal?: AbortSignal,
): Promise<Start[]> {
  await cluster.connect(signal);
  const words = [...directiveWords(script.toString()), ...sbatchArgs];

  async function estimate(partition?: Partition): Promise<Start> {
    const obstacle = partition && knownObstacle(partition, words);
    if (obstacle !== undefined) return { partition, startsAt: null, obstacle };
    const args = partition ? [...sbatchArgs, `--partition=${partition.name}`] : sbatchArgs;
    try {
      return { partition, startsAt: (await cluster.run(testOnly(script, args), signal)).startsAt };
    } catch (error) {
      if (!hasKind(error, 'submit-rejected')) throw error;
      const said = toHpcError(error).stderr?.trim().split('\n').at(-1) ?? '';
      return {
        partition,
        startsAt: null,
        obstacle: said.replace(/^(sbatch|.*(error|failure)): /, ''),
      };
    }
  }

  if (cluster.site.slurm.choosesPartition) return [await estimate()];
  const partitions = await cluster.partitions.refresh();
  const starts = await pMap(partitions, estimate, { concurrency: ASKED_AT_ONCE, signal });
  const now = Date.now();
  const rank = ({ startsAt }: Start): number => Math.max(startsAt ?? Number.MAX_SAFE_INTEGER, now);
  return starts.sort((a, b) => rank(a) - rank(b));
}

/** sbatch --test-only passes a job that is over the time limit, although it would never start. */
function knownObstacle(
  { availability, maxSeconds }: Partition,
  words: readonly string[],
): string | undefined {
  if (availability !== 'up') return `It is ${availability}`;
  const minutes = limitMinutes(optionValue(words, 'time-min') ?? optionValue(words, 'time') ?? '');
  const isTooLong = maxSeconds !== null && minutes !== Infinity && (minutes ?? 0) * 60 > maxSeconds;
  return isTooLong ? `It allows ${formatDuration(maxSeconds)} at most` : undefined;
}

export function describeStart({ startsAt, obstacle }: Start, now = Date.now()): string {
  if (startsAt === null) return obstacle ?? 'Slurm gives no estimate';
  const seconds = (startsAt - now) / 1000;
  return seconds < 60 ? 'would start now' : `would start in about ${formatDuration(seconds)}`;
}
