import { script, stdoutOf, type RemoteCommand } from './command';
import writeFileScript from './writeFile.sh';

const NO_ROOM = 'Check that the folder is yours and that your quota has room.';

/** Replaces a file whole or not at all, and creates its folder. */
export function writeFile(file: string, content: Uint8Array): RemoteCommand<void> {
  return {
    ...script('write-file', writeFileScript, [file, String(content.length)]),
    stdin: content,
    parse(output) {
      stdoutOf(output, { summary: `Can't write ${file} on the cluster.`, nextStep: NO_ROOM });
    },
  };
}

export function makeFolders(folders: readonly string[]): RemoteCommand<void> {
  return {
    argv: ['mkdir', '-p', '--', ...folders],
    parse(output) {
      stdoutOf(output, { summary: "Can't create a folder on the cluster.", nextStep: NO_ROOM });
    },
  };
}

export function checkFolder(folder: string): RemoteCommand<void> {
  return {
    argv: ['test', '-d', folder],
    parse(output) {
      stdoutOf(output, {
        kind: 'bad-input',
        summary: `There is no folder ${folder} on the cluster.`,
        nextStep: 'Create it, or name another.',
      });
    },
  };
}
