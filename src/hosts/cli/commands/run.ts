import * as path from 'node:path';
import { HpcError } from '../../../base/errors';
import type { Cluster } from '../../../cluster/cluster';
import {
  estimateRun,
  previewRun,
  startRun,
  type Started,
} from '../../../features/experiments/operations';
import {
  askAboutRun,
  unattendedRun,
  type RunQuestions,
} from '../../../features/experiments/questions';
import { entryOf, readRunsFile } from '../../../features/experiments/runsFile';
import { describeStart } from '../../../features/submit/estimates';
import type { WorkspaceFile } from '../../../features/submit/workspaceFile';
import { HPC_TOML } from '../../../languages/hpcToml/schema';
import { openFile } from '../../headless/project';
import { EXIT, type Subcommand } from '../command';
import { plainLines } from '../output';
import type { Session } from '../session';
import { finish, submitQuestions } from '../submitting';

interface Options {
  readonly wait?: boolean;
  readonly project?: string;
  readonly continue?: boolean;
  readonly preview?: boolean;
  readonly estimate?: boolean;
}

export const command: Subcommand<Options, [string]> = {
  summary: `Start a run of ${HPC_TOML}, with the runs that it needs`,
  details: "It prints the id of the named run's job.",
  examples: ['run train', 'run train --preview', 'run train --continue --wait'],
  declare: (it) =>
    it
      .argument('<name>', 'as in [runs.NAME]')
      .option('-W, --wait', 'wait for the end of its jobs, and exit by their outcome')
      .option('--continue', 'after a failure, keep what has succeeded and submit the rest')
      .option('--preview', 'print its script, and submit nothing')
      .option('--estimate', 'say when it would start, and submit nothing')
      .option('--project <folder>', `the folder that has ${HPC_TOML}, if you are not in it`),

  async run(session, options, name) {
    const project = await session.project(options.project);
    if (!project) {
      throw new HpcError('bad-input', `This folder is in no project with an ${HPC_TOML}.`, {
        nextStep: 'Go to one, or add --project FOLDER.',
      });
    }
    const cluster = await session.cluster({ project: () => Promise.resolve(project) });
    const file = await openFile(
      session.headless,
      cluster,
      path.join(project.top, HPC_TOML),
      project,
    );
    if (options.preview) {
      const script = await previewRun(cluster, file, name);
      session.print({ script }, () => [plainLines(script).trimEnd()]);
      return undefined;
    }

    // An error in the file is not worth a login.
    entryOf((await readRunsFile(file)).content, name);
    await session.enter(cluster);
    if (options.estimate) return showStart(session, cluster, file, name);
    session.isCareful = true;
    session.farewell = 'Nothing was submitted.';
    const { jobs, notes } = await startRun(session.workbench, cluster, file, name, {
      goesOn: options.continue,
      questions: questionsOf(session, cluster, file, name),
    });
    // A start either fails or submits the named run.
    const last = jobs.at(-1) as Started['jobs'][number];
    const earlierIds = jobs.slice(0, -1).map(({ jobId }) => jobId);
    return finish(session, cluster, name, { ...last, notes, earlierIds }, options.wait);
  },
};

async function showStart(
  session: Session,
  cluster: Cluster,
  file: WorkspaceFile,
  name: string,
): Promise<number> {
  const starts = await estimateRun([cluster], file, name, session.signal);
  for (const start of starts) {
    const { startsAt, obstacle = null } = start;
    const data = { cluster: cluster.config.name, startsAt, obstacle };
    session.print(data, () => [plainLines(describeStart(start))]);
  }
  return starts.some(({ obstacle }) => obstacle !== undefined) ? EXIT.negative : EXIT.ok;
}

function questionsOf(
  session: Session,
  cluster: Cluster,
  file: WorkspaceFile,
  name: string,
): RunQuestions {
  const aboutFile = submitQuestions(session, cluster, file);
  const user = { dialogs: session.dialogs, aboutFile, openResults: () => undefined };
  const asking = askAboutRun(user, cluster, name);
  const { withProgress, aboutStage } = asking;
  const questions = session.mayAsk ? asking : unattendedRun(cluster);
  return { ...questions, withProgress, aboutStage, announceRun: () => undefined };
}
