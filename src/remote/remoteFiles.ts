import { forEffect, script, stdoutOf, type RemoteCommand } from './command';
import writeFileScript from './writeFile.sh';

/** Replaces a file whole or not at all, and creates its folder. Only the user may read it. */
export function writeFile(file: string, content: Uint8Array): RemoteCommand<void> {
  return forEffect(
    { ...script('write-file', writeFileScript, [file, String(content.length)]), stdin: content },
    {
      summary: `Can't write ${file} on the cluster.`,
      nextStep: 'Check that the folder is yours and that your quota has room.',
    },
  );
}

/** Some file systems keep whole seconds, and would date a later write before a finer time. */
const TIME_IN_FOLDER = `[[ -d $1 ]] || exit
if [[ $(stat -Lc %.9Z -- "$1") == *[.,]000000000 ]]; then date +%s000; else date +%s%3N; fi`;

/** Returns the time by the cluster's clock, as a file that is written there from now on may have it. */
export function checkFolder(folder: string): RemoteCommand<number> {
  const summary = `There is no folder ${folder} on the cluster.`;
  return {
    ...script('check-folder', TIME_IN_FOLDER, [folder]),
    parse: (output) =>
      Number(
        stdoutOf(output, { kind: 'bad-input', summary, nextStep: 'Create it, or name another.' }),
      ),
  };
}
