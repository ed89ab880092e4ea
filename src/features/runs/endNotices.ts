import { unlessRefused } from '../../base/errors';
import { firstFew } from '../../base/text';
import type { Cluster } from '../../cluster/cluster';
import { familyId, type Family } from '../../slurm/arrays';
import { recordOf } from '../jobs/origins';
import type { RunContext } from './context';
import { describeNotice, findNotices } from './notices';
import { findMove } from './spare';

/** The pages of the others still tell. */
const MAX_JOBS = 50;

/** What to warn of as these jobs end, if anything. Looking now keeps what a later edit would hide. */
export async function warningAtEnd(
  context: Pick<RunContext, 'jobRecords' | 'projects'>,
  cluster: Cluster,
  families: readonly Family[],
): Promise<string | undefined> {
  const found: { id: string; text: string }[] = [];
  for (const family of families.slice(0, MAX_JOBS)) {
    const job = family.reduce((a, b) => ((b.endTime ?? 0) > (a.endTime ?? 0) ? b : a));
    const origin = (await recordOf(context, cluster, job))?.origin;
    if (!origin?.run) continue;
    const move = await findMove(cluster, origin.run);
    const notices = await unlessRefused(findNotices(context, cluster, job, origin, move));
    // Many a job rewrites a table or touches a program, and its page is the place for that.
    const notice = notices?.find(({ kind }) => kind !== 'changed' && kind !== 'saved');
    if (notice) found.push({ id: familyId(job.id), text: describeNotice(notice) });
  }
  const [first, ...others] = found;
  if (!first || families.length === 1) return first?.text;
  const more = others[0]
    ? ` See also the pages of ${firstFew(others.map(({ id }) => id)).join(', ')}.`
    : '';
  return `Job ${first.id}: ${first.text}${more}`;
}
