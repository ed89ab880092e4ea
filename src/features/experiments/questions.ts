// What starting a run asks and tells: with nobody there, and with a user.
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { HPC_TOML } from '../../languages/hpcToml/schema';
import { nameJobs } from '../../slurm/job';
import { answered, type Dialogs, type Progress } from '../shared/dialogs';
import { unattended, type SubmitQuestions } from '../submit/questions';

interface Announced {
  readonly jobs: readonly Record<'name' | 'jobId' | 'warnings', string>[];
  readonly notes: readonly string[];
}

/** Why nothing tells whether a stage's last launch had the data that is there now. */
export interface Doubt {
  readonly name: string;
  readonly jobId: string;
  readonly doubt: string;
  /** Whether a longer look could tell. */
  readonly isCut: boolean;
  /** Whether a run was at work, so that it may come up with each launch of that. */
  readonly mayRecur: boolean;
}

/** Throwing stops the start. */
export interface RunQuestions extends Pick<SubmitQuestions, 'withProgress'> {
  readonly giveTokens: (project: string, names: readonly string[]) => Promise<void>;
  /** For a stage that writes in a shared folder, which these live jobs use. */
  readonly waitForReaders: (name: string, jobIds: readonly string[]) => Promise<boolean>;
  /** For how long a stage's data is searched for a change, before that is in doubt. */
  readonly lookSeconds: number;
  readonly keepInDoubt: (doubt: Doubt) => Promise<'keep' | 'always' | 'run' | 'look'>;
  /** Who answers for each job's submit. */
  readonly aboutStage: () => SubmitQuestions;
  announceRun(started: Announced): void;
}

export function unattendedRun(cluster: Cluster): RunQuestions {
  return {
    withProgress: (work) => work({}),
    giveTokens(project, names) {
      const summary = `You have not agreed to give ${names.join(' and ')} to the runs of ${project}.`;
      const nextStep =
        'Nothing was submitted. Start the run once with its Run button or on a terminal, where you are asked.';
      return Promise.reject(new HpcError('bad-input', summary, { nextStep }));
    },
    waitForReaders: () => Promise.resolve(true),
    // A longer look costs less than a stage that runs for nothing.
    lookSeconds: 40,
    keepInDoubt: () => Promise.resolve('run'),
    aboutStage: () => unattended(cluster),
    announceRun: () => undefined,
  };
}

export interface RunUser {
  readonly dialogs: Dialogs;
  /** For submitting hpc.toml. */
  readonly aboutFile: SubmitQuestions;
  readonly openResults: (jobId: string) => unknown;
}

export function askAboutRun(
  { dialogs, aboutFile, openResults }: RunUser,
  cluster: Cluster,
  name: string,
): RunQuestions {
  const { confirm, notify } = dialogs;
  const target = cluster.config.name;
  let account: Promise<string | undefined> | undefined;
  return {
    withProgress: <T>(work: (progress: Progress) => Promise<T>) =>
      dialogs.withProgress(`Starting ${name} on ${target}`, work),

    giveTokens: confirmTokens(dialogs),

    async waitForReaders(stage, jobIds) {
      const question = `Let ${stage} wait for ${nameJobs(jobIds)}?`;
      const detail = `${stage} has to run again, and writes in a shared folder. If it starts now, the files there may change under ${jobIds[1] ? 'those jobs' : 'that job'}.`;
      return (await answered(confirm(question, detail, 'Wait', 'Start Now'))) === 'Wait';
    },

    lookSeconds: 10,

    async keepInDoubt({ name: stage, jobId, doubt, isCut, mayRecur }) {
      const reason = isCut
        ? 'No change was found so far.'
        : 'Nothing tells whether that was a job, or new data.';
      const always = mayRecur
        ? ' If a job wrote it, Always Keep spares you this question for such files.'
        : '';
      const detail = `${doubt}. ${reason} If the data of ${stage} is not as job ${jobId} had it, its results are out of date.${always}`;
      const answers = {
        'Check All Files': 'look',
        'Run Again': 'run',
        'Keep Results': 'keep',
        'Always Keep': 'always',
      } as const;
      const offered = (Object.keys(answers) as (keyof typeof answers)[]).slice(
        isCut ? 0 : 1,
        mayRecur ? 4 : 3,
      );
      return answers[await answered(confirm(`Run ${stage} again?`, detail, ...offered))];
    },

    aboutStage: () => ({
      ...aboutFile,
      account: () => (account ??= aboutFile.account()),
      withProgress: (work) => work({}),
      announce: () => undefined,
    }),

    announceRun({ jobs, notes }) {
      const last = jobs.at(-1)?.jobId ?? '';
      const earlier = jobs.slice(0, -1).map((job) => `${job.name} (job ${job.jobId})`);
      const after = earlier[0] ? `, after ${earlier.join(', ')}` : '';
      const warnings = [...new Set(jobs.map((job) => job.warnings))].join(' ').trim();
      const message = [
        `Submitted ${name} to ${target} as job ${last}${after}.`,
        ...notes,
        warnings,
      ];
      notify(warnings ? 'Warning' : 'Information', message.join(' ').trim(), {
        'Open Results': () => openResults(last),
      });
    },
  };
}

export function confirmTokens({ confirm }: Dialogs): RunQuestions['giveTokens'] {
  return async (project, names) => {
    const question = `Give ${names.join(' and ')} to the runs of ${project}?`;
    const detail = `Its ${HPC_TOML} asks for that. Any code in the project could then read the values and pass them on, so agree only if you trust it. You are not asked again for this project.`;
    await answered(confirm(question, detail, 'Allow'));
  };
}
