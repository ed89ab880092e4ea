import { fingerprint } from '../../base/text';

/** The hidden name under which a file grows until it is whole. draft.sh knows its form. */
export function draftName(name: string, ...version: unknown[]): string {
  return `.hpc-workbench-${fingerprint(name)}-${fingerprint(version)}.part`;
}

/** An unfinished file is never itself transferred, nor is its lock. */
export function isDraft(path: string): boolean {
  return /(^|\/)\.{1,2}hpc-workbench-[\da-f]+-[\da-f]+\.part(\.lock|\.hpc-workbench-[\da-f-]+)?$/.test(
    path,
  );
}
