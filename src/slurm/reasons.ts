export interface Reason {
  readonly words: string;
  /** For a narrow sidebar. */
  readonly brief: string;
  /** No amount of waiting will start the job as it is. */
  readonly isHopeless: boolean;
}

type Wording = readonly [pattern: RegExp, brief: string, words: string];

const WAITS: readonly Wording[] = [
  [/^Priority$/, 'Others are ahead', 'other jobs are ahead in the queue'],
  [
    /^(Resources|Constraints|MpiPortsBusy|NvidiaImexChannels)$/,
    'Nodes are busy',
    'waiting for resources to free up',
  ],
  [/^Dependency$/, 'After a job', 'waiting for another job'],
  [/^BeginTime$/, 'Delayed', 'its start time has not come yet'],
  [/^JobHeldUser$/, 'Held by you', 'held by you'],
  [/^JobHeldAdmin$/, 'Held by an admin', 'held by an administrator'],
  [/^JobHoldMaxRequeue$/, 'Held: restarts', 'held after too many restarts'],
  [/requeued held$|^JobLaunchFailure$/, 'Held: no launch', 'held after it failed to launch'],
  [/^JobArrayTaskLimit$/, 'Array limit', "waiting for the array's other tasks"],
  [/^ReqNodeNotAvail.*maintenance/, 'Maintenance', 'it would not end before maintenance starts'],
  [
    /^(ReqNodeNotAvail|NodeDown|Nodes required)/,
    'Nodes unavailable',
    'the nodes that it needs are down or reserved',
  ],
  [/^Reservation$/, 'Reservation', 'waiting for its reservation'],
  [/^Licenses$/, 'No free licence', 'waiting for a licence'],
  [/^Partition(Down|Inactive)$/, 'Partition is down', 'the partition is not starting jobs'],
  [/^Prolog$/, 'Preparing node', 'its node is being prepared'],
  [/^Cleaning$/, 'Cleaning up', 'its last run is being cleaned up'],
  [/^BurstBuffer/, 'Burst buffer', 'waiting for its burst buffer'],
  [
    /^(None|SchedDefer|WaitingForScheduling|FedJobLock)$/,
    'Just queued',
    'waiting for the scheduler',
  ],
  [/^MaxPoweredUpNodes$/, 'Powering up', 'waiting for nodes to be powered up'],
  [
    /^(NonZeroExitCode|RaisedSignal|OutOfMemory)\b/,
    'Requeued',
    'its last run failed, and it was requeued',
  ],
  [/^(TimeLimit|InactiveLimit)$/, 'Requeued', 'its last run was out of time, and it was requeued'],
  [/^(SystemFailure|FrontEndDown)$/, 'Cluster failure', 'a part of the cluster has failed'],
  [
    /^(Assoc|QOS)Grp.*(?<!Run)Minutes|^QOSUsageThreshold$/,
    'Budget used up',
    "the project's budget is used up",
  ],
  [/^(Assoc|QOS)Grp/, 'Group limit', "your group's jobs are at their shared limit"],
  [/PerUser|^AssocMax(Jobs|SubmitJob)Limit$/, 'At your limit', 'your other jobs are at your limit'],
  [/PerAccount$/, 'Account limit', "your account's jobs are at its limit"],
  [
    /^(Association|QOS)(Job|Resource|Time)Limit$|^AccountingPolicy$/,
    'Usage limit',
    'a usage limit is reached',
  ],
  // Also what a partition whose nodes are all down says, so it may pass.
  [
    /^PartitionNodeLimit$/,
    'Node count limit',
    "it asks for a number of nodes that the partition can't give",
  ],
  [/^PartitionConfig$/, 'Too large', "it asks for more than the partition's nodes offer"],
];

const DEAD_ENDS: readonly Wording[] = [
  [
    /^DependencyNeverSatisfied$/,
    'Dependency failed',
    'the job that it depends on did not end as required',
  ],
  [/^PartitionTimeLimit$/, 'Time too long', 'it asks for more time than the partition allows'],
  [/^MaxMemPerLimit$/, 'Too much memory', 'it asks for more memory than the partition allows'],
  [/^BadConstraints$/, 'No node fits', 'no node has what it asks for'],
  [/^(InvalidAccount|AccountNotAllowed)$/, 'Invalid account', "its account can't be used here"],
  [/^(InvalidQOS|QOSNotAllowed)$/, 'Invalid QOS', "its QOS can't be used here"],
  [/^Reservation(Deleted|Invalid)$/, 'No reservation', 'its reservation is gone'],
  [/^DeadLine$/, 'Past deadline', "it can't end by its deadline"],
  [/MaxWallDurationPerJob/, 'Time too long', 'it asks for more time than one job may have'],
  [/PerJob|PerNode$/, 'Over job limit', 'it asks for more than one job may have'],
  [/^QOSMin/, 'Below QOS minimum', 'it asks for less than its QOS requires'],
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
    const find = (table: typeof WAITS): Wording | undefined =>
      table.find(([pattern]) => pattern.test(one));
    const deadEnd = find(DEAD_ENDS);
    const [, brief = one, words = one] = deadEnd ?? find(WAITS) ?? [];
    return { brief, words, isHopeless: deadEnd !== undefined };
  });
  return {
    words: [...new Set(explained.map(({ words }) => words))].join(', or '),
    brief: explained[0]?.brief ?? '',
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
