export interface Reason {
  readonly words: string;
  /** No amount of waiting will start the job as it is. */
  readonly isHopeless: boolean;
}

const WAITS: readonly (readonly [RegExp, string])[] = [
  [/^Priority$/, 'other jobs are ahead in the queue'],
  [/^(Resources|Constraints|MpiPortsBusy|NvidiaImexChannels)$/, 'waiting for resources to free up'],
  [/^Dependency$/, 'waiting for another job'],
  [/^BeginTime$/, 'its start time has not come yet'],
  [/^JobHeldUser$/, 'held by you'],
  [/^JobHeldAdmin$/, 'held by an administrator'],
  [/^JobHoldMaxRequeue$/, 'held after too many restarts'],
  [/requeued held$|^JobLaunchFailure$/, 'held after it failed to launch'],
  [/^JobArrayTaskLimit$/, "waiting for the array's other tasks"],
  [/^ReqNodeNotAvail.*maintenance/, 'it would not end before maintenance starts'],
  [/^(ReqNodeNotAvail|NodeDown|Nodes required)/, 'the nodes that it needs are down or reserved'],
  [/^Reservation$/, 'waiting for its reservation'],
  [/^Licenses$/, 'waiting for a licence'],
  [/^Partition(Down|Inactive)$/, 'the partition is not starting jobs'],
  [/^Prolog$/, 'its node is being prepared'],
  [/^Cleaning$/, 'its last run is being cleaned up'],
  [/^BurstBuffer/, 'waiting for its burst buffer'],
  [/^(None|SchedDefer|WaitingForScheduling|FedJobLock)$/, 'waiting for the scheduler'],
  [/^MaxPoweredUpNodes$/, 'waiting for nodes to be powered up'],
  [/^(NonZeroExitCode|RaisedSignal|OutOfMemory)\b/, 'its last run failed, and it was requeued'],
  [/^(TimeLimit|InactiveLimit)$/, 'its last run was out of time, and it was requeued'],
  [/^(SystemFailure|FrontEndDown)$/, 'a part of the cluster has failed'],
  [/^(Assoc|QOS)Grp.*(?<!Run)Minutes|^QOSUsageThreshold$/, "the project's budget is used up"],
  [/^(Assoc|QOS)Grp/, "your group's jobs are at their shared limit"],
  [/PerUser|^AssocMax(Jobs|SubmitJob)Limit$/, 'your other jobs are at your limit'],
  [/PerAccount$/, "your account's jobs are at its limit"],
  [/^(Association|QOS)(Job|Resource|Time)Limit$|^AccountingPolicy$/, 'a usage limit is reached'],
  // Also what a partition whose nodes are all down says, so it may pass.
  [/^PartitionNodeLimit$/, "it asks for a number of nodes that the partition can't give"],
  [/^PartitionConfig$/, "it asks for more than the partition's nodes offer"],
];

const DEAD_ENDS: readonly (readonly [RegExp, string])[] = [
  [/^DependencyNeverSatisfied$/, 'the job that it depends on did not end as required'],
  [/^PartitionTimeLimit$/, 'it asks for more time than the partition allows'],
  [/^MaxMemPerLimit$/, 'it asks for more memory than the partition allows'],
  [/^BadConstraints$/, 'no node has what it asks for'],
  [/^(InvalidAccount|AccountNotAllowed)$/, "its account can't be used here"],
  [/^(InvalidQOS|QOSNotAllowed)$/, "its QOS can't be used here"],
  [/^Reservation(Deleted|Invalid)$/, 'its reservation is gone'],
  [/^DeadLine$/, "it can't end by its deadline"],
  [/MaxWallDurationPerJob/, 'it asks for more time than one job may have'],
  [/PerJob|PerNode$/, 'it asks for more than one job may have'],
  [/^QOSMin/, 'it asks for less than its QOS requires'],
];

/** squeue puts an array's pending tasks on one row, with all their reasons: `Priority,JobHeldUser`. */
export function reasonsIn(reason: string | null): string[] {
  // Free text has commas too: `ReqNodeNotAvail, UnavailableNodes:a,b`.
  return (reason ?? 'None').split(/(?<!UnavailableNodes:\S*),(?=[A-Z])/);
}

export function isHold(reason: string): boolean {
  return /^JobHeld|^JobHold|held$/.test(reason);
}

/** Why a job is pending, in plain words. A reason that we don't know keeps Slurm's. */
export function explainReason(reason: string | null): Reason {
  const explained = reasonsIn(reason).map((one) => {
    const find = (table: typeof WAITS): string | undefined =>
      table.find(([pattern]) => pattern.test(one))?.[1];
    const deadEnd = find(DEAD_ENDS);
    return { words: deadEnd ?? find(WAITS) ?? one, isHopeless: deadEnd !== undefined };
  });
  return {
    words: [...new Set(explained.map(({ words }) => words))].join(', or '),
    isHopeless: explained.some(({ isHopeless }) => isHopeless),
  };
}

const STATE_WORDS: Readonly<Record<string, string>> = {
  '?': 'Unknown',
  BOOT_FAIL: 'Node failed to boot',
  COMPLETING: 'Completing',
  CONFIGURING: 'Starting',
  DEADLINE: 'Missed its deadline',
  GONE: 'Ended unseen',
  NODE_FAIL: 'Node failed',
  REQUEUE_FED: 'Requeued on another cluster',
  REQUEUE_HOLD: 'Requeued and held',
  RESV_DEL_HOLD: 'Held, as its reservation is gone',
  SPECIAL_EXIT: 'Requeued and held',
  STAGE_OUT: 'Copying its files out',
  TIMEOUT: 'Ran out of time',
};

export function stateInWords(state: string): string {
  return STATE_WORDS[state] ?? state.charAt(0) + state.slice(1).toLowerCase().replaceAll('_', ' ');
}

const CONDITIONS: Readonly<Record<string, string>> = {
  after: 'starts',
  afterany: 'ends',
  afterburstbuffer: 'has staged out',
  aftercorr: 'completes the same task',
  afternotok: 'fails',
  afterok: 'completes',
};

/** `afterok:7(unfulfilled),afterany:8_*` reads "after job 7 completes and job 8 ends". */
export function explainDependency(dependency: string): string {
  const conditions = dependency.split(/[,?]/).map((condition) => {
    const [kind = '', ...ids] = condition.replace(/\(\w*\)|_\*/g, '').split(':');
    if (kind === 'singleton') return 'your other jobs of this name end';
    const event = CONDITIONS[kind];
    if (event === undefined) return condition;
    const jobs = ids.map((id) => id.replace(/\+(\d+)$/, ' (plus $1 min)'));
    return `job ${jobs.join(', ')} ${event}`;
  });
  return `after ${conditions.join(dependency.includes('?') ? ' or ' : ' and ')}`;
}
