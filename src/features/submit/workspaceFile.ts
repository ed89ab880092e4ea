import { HpcError } from '../../base/errors';
import { formatBytes } from '../../base/units';
import { MAX_SCRIPT_BYTES } from '../runs/project/content';
import type { Project } from '../runs/project/projects';

/** A file in the editor's world, which need not be on this computer's disk. */
export interface WorkspaceFile {
  /** Its workspace folder, or else the folder that it is in. */
  readonly folder: Project;
  /** From that folder, with forward slashes. */
  readonly path: string;
  readonly size: number;
  read(): Promise<Uint8Array>;
}

export async function readScript(file: WorkspaceFile): Promise<Buffer> {
  if (file.size <= MAX_SCRIPT_BYTES) return Buffer.from(await file.read());
  const summary = `${file.path} is over ${formatBytes(MAX_SCRIPT_BYTES)}, too large for Slurm.`;
  throw new HpcError('bad-input', summary, { nextStep: 'Submit a batch script that runs it.' });
}

export function uriOf({ folder, path }: WorkspaceFile): string {
  return [folder.uri.replace(/\/$/, ''), ...path.split('/').map(encodeURIComponent)].join('/');
}
