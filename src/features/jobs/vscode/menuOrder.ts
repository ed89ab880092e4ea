// Which of a job's actions head its menu.
import { isLive } from '../../../slurm/job';
import type { Choice } from '../../shared/dialogs';
import { STANDINGS, standingOf, type Standing } from '../describe';
import type { Subject } from '../targets';
import { actionsIn, isOfWorkflow, JOB_ACTIONS, tagOf, type JobAction } from './actions';

const MAX_FIRST = 4;
const AFTER_A_FAILURE = ['openLog', 'openJobPage', 'rerunFailed', 'resubmit', 'clearJob'];

/** By their tags, the actions that a state calls for. The first few that apply head the menu. */
export const FIRST: Readonly<Record<Standing, readonly string[]>> = {
  running: ['cancel', 'detach', 'openResults', 'attach', 'openLog', 'openJobPage'],
  pending: ['cancel', 'attach', 'release', 'hold', 'openJobPage', 'setTimeLimit'],
  completed: ['openResults', 'openLog', 'downloadResults', 'clearJob', 'resubmit', 'openJobPage'],
  failed: AFTER_A_FAILURE,
  cancelled: AFTER_A_FAILURE,
  ended: AFTER_A_FAILURE,
};

/** The head of the menu for a selection, where the editor drops an entry that any of its rows lacks. */
export const FIRST_FOR_SEVERAL = ['hold', 'release', 'cancel', 'clearJob'];

/** A tag for each action in a job's menu, and a second for those that are not in its submenu. */
export function menuTags(subject: Subject): string[] {
  const tags = actionsIn('menu', subject).map(tagOf);
  const live = subject.rows.filter(isLive);
  const standings = new Set((live[0] ? live : subject.rows).map(standingOf));
  const first = FIRST[STANDINGS.find((standing) => standings.has(standing)) ?? 'ended'];
  // A workflow runs its own jobs again, and would not hear of ours.
  const unfit = isOfWorkflow(subject) ? ['resubmit', 'rerunFailed'] : [];
  const heading = first
    .filter((tag) => tags.includes(tag) && !unfit.includes(tag))
    .slice(0, MAX_FIRST);
  return [...tags, ...heading.map((tag) => `${tag}First`)];
}

/** What Act on a Job offers, with what heads the job's menu first. */
export function choicesFor(subject: Subject): Choice<JobAction>[] {
  const tags = menuTags(subject);
  const isFirst = (action: JobAction): number => Number(tags.includes(`${tagOf(action)}First`));
  return JOB_ACTIONS.filter((action) => (action.menu ? tags.includes(tagOf(action)) : true))
    .sort((a, b) => isFirst(b) - isFirst(a))
    .map((action) => ({ label: action.title, value: action }));
}
