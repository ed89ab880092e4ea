// What get and put have in common.
import { posix } from 'node:path';
import { cancelled, HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { REPLACE, type TransferDialogs } from '../../features/files/questions';
import type { Transferred } from '../../features/files/transfers';
import { underHome } from '../../features/shared/remoteFolder';
import { seenFrom, wayTo } from '../headless/project';
import { EXIT } from './command';
import type { Session } from './session';

export const ABOUT_PATHS =
  "A relative path on the cluster starts in this folder's place in the project's folder, or at home outside a project. Quote a ~, or your shell fills in this computer's home. Run it again to resume.";

/** What the current folder is on the cluster. Undefined outside a project. */
export async function twinFolder(session: Session, cluster: Cluster): Promise<string | undefined> {
  const project = await session.project();
  if (!project) return undefined;
  const account = await cluster.connect();
  const top = await session.workbench.projects.folderOf(
    cluster,
    account,
    seenFrom(cluster, project),
  );
  return posix.resolve(top, wayTo(project.top, process.cwd()) ?? '');
}

export async function remotePaths(
  session: Session,
  cluster: Cluster,
  paths: readonly string[],
  from?: string,
): Promise<string[]> {
  const account = await cluster.connect();
  const start = from ?? (await twinFolder(session, cluster)) ?? account.home;
  return paths.map((path) => posix.resolve(start, underHome(account, path)));
}

/** Runs a transfer with its questions, and gives the exit status. */
export async function transfer(
  session: Session,
  { destination, overwrite }: { readonly destination: string; readonly overwrite?: boolean },
  run: (dialogs: TransferDialogs) => Promise<Transferred | undefined>,
): Promise<number> {
  const { dialogs } = session;
  let failure: HpcError | undefined;
  session.isCareful = true;
  session.farewell = 'Stopped. Run it again to resume.';
  const done = await run({
    ...dialogs,
    confirm(question, detail, ...answers) {
      const replace = answers.find((answer) => answer === REPLACE);
      if (replace && overwrite) return Promise.resolve(replace);
      if (!replace || session.mayAsk) return dialogs.confirm(question, detail, ...answers);
      throw new HpcError('file-exists', `Nothing was moved, as these differ in ${destination}:`, {
        stderr: detail,
        nextStep: 'To replace them, add --overwrite.',
      });
    },
    // A failure is thrown below, and what was left out is listed whole.
    notify: (severity, message) =>
      severity === 'Information' && !session.signal.aborted ? session.say(message) : undefined,
    describeError: (error) => (failure = error).message,
    output: { warn: (text) => session.warn(text), error: () => undefined, show: () => undefined },
    openLink: (url) => session.pointTo(url),
    showingErrors: (work) => work.then(() => undefined),
  });
  if (!done) throw failure ?? cancelled();
  const { files, present = 0, skipped } = done;
  const moved = files.map(({ path, size }) => ({ path, size }));
  session.print({ destination, files: moved, present, skipped });
  return skipped.length > 0 ? EXIT.negative : EXIT.ok;
}
