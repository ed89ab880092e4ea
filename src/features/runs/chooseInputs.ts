// Telling the user's data from other jobs' results, with the user's help where it takes that.
import { during, isNamedAfter, spansAfter } from './activity';
import type { Dependency } from './dependencies';
import { findInputs, type Inputs } from './inputs';
import type { Code } from './project/checkout';
import type { Questions } from './project/questions';
import type { ProjectFolder, Surveyed } from './projectFolder';
import type { Rerun } from './rerunFolder';
import { timesOf } from './writes';

const RECENT_JOBS = 50;

export interface InputsOrder {
  readonly code: Code;
  readonly logFolders: readonly string[];
  /** The paths that its script mentions. */
  readonly names: readonly string[];
  readonly dependencies: readonly Dependency[];
  readonly rerun?: Rerun;
  /** For a spare folder: the way from the project's folder to where its job works. */
  readonly spareFor?: string;
  readonly questions: Questions;
}

export interface Choice extends Surveyed {
  readonly inputs: Inputs;
  /** What the user might have meant it to see, and those of them that are worth a question. */
  readonly notShared: readonly string[];
  readonly open: readonly string[];
}

/** `otherCode` was sent, and is not in this version. The folders of `alsoAround` are looked into. */
export async function chooseInputs(
  project: ProjectFolder,
  alsoAround: readonly string[],
  otherCode: readonly string[],
  { code: { items }, rerun, names, logFolders, dependencies, spareFor, questions }: InputsOrder,
): Promise<Choice> {
  const seeds = new Set(rerun?.seeds?.files.map(({ name }) => name));
  // A job that continues another's work gets that one's results anyway.
  const mayAsk = spareFor === undefined && !rerun && dependencies.length === 0;
  const logs = [...logFolders, ...project.jobsIn.logFolders];

  async function choose({ survey, activity, writes }: Surveyed): Promise<Choice> {
    // What was there before a first run in the project's folder began was an input to it.
    const spans = spansAfter(activity.spans, rerun?.sawProjectAt ?? 0);
    const isInside = during(spans);
    const inputs = await findInputs(survey, {
      isWritten: (entry) =>
        timesOf(entry, writes).some(isInside) ||
        seeds.has(entry.path) ||
        /(^|\/)slurm-[\d_]+\.out$/.test(entry.path),
      otherCode: new Set(otherCode),
      handMade: new Set(activity.handMade),
      shared: new Set(activity.shared),
    });
    // A short id may be any number in a name.
    const ids = spans.slice(-RECENT_JOBS).flatMap(({ jobId }) => (jobId.length > 4 ? jobId : []));
    const notShared = inputs.results
      .filter(
        ({ path, isFolder, isCut, children }) =>
          !isFolder || isCut || children[0] || !items.has(path),
      )
      .filter(({ path }) => !/\.(out|err|log)$/.test(path))
      .map(({ path }) => path)
      .filter((path) => !logs.some((folder) => `${path}/`.startsWith(`${folder}/`)))
      .filter((path) => !ids.some((id) => isNamedAfter(id, path)));
    // Each job leaves new files beside the code, which are no reason to ask again.
    const likely = notShared
      .filter((path) => survey.entries.get(path)?.isFolder ?? false)
      .concat(notShared.filter((path) => names.includes(path)));
    const open = [...new Set(likely)].filter((path) => mayAsk && !activity.unshared.includes(path));
    return { survey, activity, writes, inputs, notShared, open };
  }

  let choice = await choose(await project.survey({ items, alsoAround }, true));
  // One cache in a large data set must not hide all of it.
  const closer = choice.inputs.mixed.map((path) => `${path}/-`);
  if (closer[0])
    choice = await choose(
      await project.survey({ items, alsoAround: [...alsoAround, ...closer] }, true),
    );

  // A data set that a job downloaded looks like a result.
  const { open } = choice;
  const shared = open[0] ? await questions.shareResults(open) : undefined;
  if (!shared) return choice;
  const answered = await project.activity.answer(open, shared);
  return choose({ ...choice, activity: { ...answered, spans: choice.activity.spans } });
}
