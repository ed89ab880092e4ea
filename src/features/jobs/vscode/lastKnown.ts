// The jobs that were last known, which fill the view until the queue has been read.
import type { Snapshot } from '../../../cluster/cluster';
import type { Row, ViewContent } from '../../shared/row';
import type { ClusterHistory } from '../history/clusterHistory';

/** The snapshot with the finished jobs too. */
export function withHistory(snapshot: Snapshot, history: ClusterHistory): Snapshot {
  const { last, error } = snapshot.jobs;
  const { jobs, hasQueue, lastKnown } = history;
  if (last && hasQueue) {
    // After a failure, a row's actions are a way to log in. Those that change a job check it first.
    const isOld = snapshot.jobs.isOld && !error;
    return { ...snapshot, jobs: { error, last: { ...last, value: jobs }, isOld } };
  }
  // Also for a moment after the first reading, until the history has taken it in.
  const known = last && lastKnown[0] ? { ...last, value: lastKnown } : undefined;
  return { ...snapshot, jobs: { error, last: known, isOld: true } };
}

export function withOldRowsInert(
  content: ViewContent,
  snapshots: readonly Snapshot[],
): ViewContent {
  const old = snapshots.flatMap(({ config, jobs }) => (jobs.isOld ? config.name : []));
  return old[0] === undefined
    ? content
    : { ...content, rows: content.rows.map((row) => withoutActions(row, old)) };
}

/** Such a row has no colour, no menu and no job that a command could take from it. */
function withoutActions(row: Row, clusters: readonly string[]): Row {
  const { id, label, description, spoken, tooltip, icon, cluster, children, expand } = row;
  if (cluster !== undefined && !clusters.includes(cluster)) return row;
  const each = (one: Row): Row => withoutActions(one, clusters);
  return {
    ...(cluster === undefined ? row : { id, label, description, spoken, tooltip, cluster }),
    icon: icon && row.job ? { ...icon, color: 'disabledForeground' } : icon,
    children: children?.map(each),
    expand: expand && (() => expand()?.map(each)),
  };
}
