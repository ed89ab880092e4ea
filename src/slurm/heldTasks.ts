// squeue puts an array's waiting tasks in one row with all their reasons, even if only one is held.
import { script, type RemoteCommand } from '../ssh/command';
import { throttleIn } from './arrayOption';
import { familyId, formatIndexes, isRange, taskIndexes } from './arrays';
import heldTasksScript from './heldTasks.sh';
import type { Job } from './job';
import { present, slurmOutput, slurmRequest } from './query';
import { isHold, reasonsIn } from './reasons';

type Task = Pick<Job, 'id' | 'rawId' | 'reason'>;

export function isPartlyHeld({ id, reason }: Job): boolean {
  if (!isRange(id)) return false;
  const reasons = reasonsIn(reason);
  return reasons.some(isHold) && !reasons.every(isHold);
}

/** Gives each of these rows as several, in which the tasks have their own reasons. */
export function separateTasks(rows: readonly Job[]): RemoteCommand<Map<Job, Job[]>> {
  const arrays = rows.map(({ id }) => familyId(id)).join();
  const { argv } = script('held-tasks', heldTasksScript, [arrays]);
  return {
    ...slurmRequest(argv, `squeue --array --jobs=${arrays}`),
    parse(output) {
      const lines = slurmOutput(output, 'squeue failed.').matchAll(/^(\d+_\d+) (\d+) (.*)$/gm);
      const tasks = [...lines].map(([, id = '', rawId = '', reason = '']) => ({
        id,
        rawId,
        reason: present(reason) ?? null,
      }));
      return new Map(rows.map((row) => [row, separated(row, tasks)]));
    },
  };
}

function separated(row: Job, tasks: readonly Task[]): Job[] {
  const array = familyId(row.id);
  const indexes = new Set(taskIndexes(row.id));
  const apart = tasks.filter(
    ({ id }) => familyId(id) === array && indexes.delete(taskIndexes(id)[0] ?? -1),
  );
  // The array's own reason comes first.
  const reason = present(reasonsIn(row.reason)[0] ?? '') ?? null;
  const id = `${array}_[${formatIndexes([...indexes])}${throttleIn(row.id)}]`;
  return [
    ...(indexes.size > 0 ? [{ ...row, id, reason }] : []),
    ...apart.map((task) => ({ ...row, ...task })),
  ];
}
