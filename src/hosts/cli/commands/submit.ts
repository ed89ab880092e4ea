import * as path from 'node:path';
import type { Cluster } from '../../../cluster/cluster';
import { splitOperands, withoutOptions } from '../../../features/jobs/submitLine';
import { optionsGiven } from '../../../features/submit/givenOptions';
import { submit } from '../../../features/submit/operations';
import { readScript, uriOf, type WorkspaceFile } from '../../../features/submit/workspaceFile';
import { directiveWords, hasOption } from '../../../languages/sbatch/directives';
import { findProject, openFile, wayTo } from '../../headless/project';
import { each, type Subcommand } from '../command';
import { UsageError } from '../errors';
import type { Session } from '../session';
import { finish, submitQuestions } from '../submitting';

interface Options {
  readonly wait?: boolean;
  readonly project?: string;
  readonly cwd?: string;
  readonly preset?: string;
  readonly token?: string[];
  readonly ownFolder?: boolean;
}

export const command: Subcommand<Options, [string[]]> = {
  summary: 'Send the project and submit a script',
  details:
    "It prints the job's id. Any option that is not listed here goes to sbatch, and the words after -- go to the script.",
  examples: [
    'submit train.sbatch',
    'submit train.sbatch --time=30 -p gpu -- --lr 0.1',
    'submit train.py --preset gpu --token HF_TOKEN --wait',
  ],
  takesRest: true,
  declare: (it) =>
    it
      .usage('[options] [sbatch options] <file> [-- arguments]')
      .argument('<file...>', 'a batch script, or a Python file or a plain script')
      .allowUnknownOption()
      .option('-W, --wait', "wait for the job's end, and exit by its outcome")
      .option('--project <folder>', 'the folder to send, if not the project around the file')
      .option('--cwd <folder>', "where the job starts on the cluster, if not in this folder's copy")
      .option('--preset <name>', 'the options and the environment for a file with no #SBATCH lines')
      .option('--token <name>', 'give the job this variable of yours, as a secret', each)
      .option('--own-folder', 'run it in a folder of its own'),

  async run(session, options, words) {
    const { headless, workbench } = session;
    const { options: sbatchArgs, operands } = splitOperands(words);
    const [name, stray] = operands;
    if (name === undefined || stray !== undefined) throw notOneFile(operands);
    const given =
      options.project === undefined ? undefined : await session.project(options.project);
    const cluster = await session.cluster({
      project: async () => given ?? findProject(headless, path.dirname(name)),
    });
    const file = await openFile(headless, cluster, name, given);
    const isAlone = !file.folder.exclude;
    // As with sbatch, the job starts where the user is.
    const here = wayTo(file.folder.top, process.cwd());
    const script = await readScript(file);
    // sbatch's own --wait promises the job's exit status too, however it is spelt.
    const wantsWait =
      options.wait ??
      [sbatchArgs, directiveWords(script.text)].some((one) => hasOption(one, 'wait'));
    const jobOptions = optionsGiven(workbench, cluster, script, {
      sbatchArgs: withoutOptions(sbatchArgs, ['wait']),
      args: session.rest,
      cwd: options.cwd ?? (here === '' ? undefined : here),
      preset: options.preset,
      tokens: options.token,
      wantsOwnFolder: options.ownFolder,
    });
    for (const token of jobOptions.tokens ?? []) await session.findToken(token);
    await warnOfTokens(session, cluster, file, jobOptions.tokens);
    if (isAlone && file.folder.clusterPath === undefined) {
      session.say(
        `${file.path} is in no project, so it goes by itself. To send a whole folder, add --project FOLDER.`,
      );
    }

    await session.enter(cluster);
    session.isCareful = true;
    session.farewell = 'Nothing was submitted.';
    const questions = submitQuestions(session, cluster, file);
    const job = await submit(workbench, cluster, file, { ...jobOptions, questions });
    return finish(session, cluster, file.path, job, wantsWait);
  },
};

function notOneFile(operands: readonly string[]): UsageError {
  const summary = operands[0]
    ? `It takes one script, and got ${operands.map((word) => JSON.stringify(word)).join(', ')}.`
    : 'No script is named.';
  return new UsageError(summary, "Name one, and put the script's own arguments after --.");
}

/** The editor gives a script its last tokens by itself, which the user may count on. */
async function warnOfTokens(
  session: Session,
  cluster: Cluster,
  file: WorkspaceFile,
  given: readonly string[] = [],
): Promise<void> {
  const records = await session.workbench.jobRecords.of(cluster);
  const last = records.findLast(({ origin }) => origin?.uri === uriOf(file));
  const lacking = last?.origin?.run?.request.tokens.filter((name) => !given.includes(name)) ?? [];
  if (lacking.length === 0) return;
  const options = lacking.map((name) => `--token ${name}`).join(' ');
  session.warn(
    `This script's last job had tokens that this one lacks. To give them, add ${options}.`,
  );
}
