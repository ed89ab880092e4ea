import { forEffect, script, type RemoteCommand } from './command';
import writeFileScript from './writeFile.sh';

/** Replaces a file whole or not at all, and creates its folder. */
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
  const summary = `There is no folder ${folder} on the cluster.`;
  return forEffect(
    { argv: ['test', '-d', folder] },
    { kind: 'bad-input', summary, nextStep: 'Create it, or name another.' },
  );
}
