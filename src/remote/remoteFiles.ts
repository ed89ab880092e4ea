import { forEffect, script, type RemoteCommand } from './command';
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

export function checkFolder(folder: string): RemoteCommand<void> {
  return forEffect(
    { argv: ['test', '-d', folder] },
    {
      kind: 'bad-input',
      summary: `There is no folder ${folder} on the cluster.`,
      nextStep: 'Create it, or name another.',
    },
  );
}
