import { script, stdoutOf, type RemoteCommand } from './command';
import readTailScript from './readTail.sh';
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

export interface Tail {
  readonly content: Buffer;
  /** How much of the file comes before `content`. */
  readonly skippedBytes: number;
}

/** The end of a file, or undefined if there is no such file. */
export function readTail(file: string, maxBytes: number): RemoteCommand<Tail | undefined> {
  return {
    ...script('read-tail', readTailScript, [file, String(maxBytes)]),
    parse(output) {
      const text = stdoutOf(output, {
        summary: `Can't read ${file} on the cluster.`,
        nextStep: 'Check that it is a file that you may read.',
      });
      if (text === '') return undefined;
      const content = output.stdout.subarray(output.stdout.indexOf('\n') + 1);
      return { content, skippedBytes: parseInt(text, 10) };
    },
  };
}
