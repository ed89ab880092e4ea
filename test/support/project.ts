import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { diskReader } from '../../src/features/runs/project/reader';
import type { WorkspaceFile } from '../../src/features/submit/workspaceFile';
import { exec } from './lab';

export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
}

/** A file in a workspace folder on the laptop's disk. */
export function projectFile(folder: string, file: string, exclude: string[] = []): WorkspaceFile {
  const bytes = readFileSync(path.join(folder, file));
  const uri = pathToFileURL(folder).href;
  return {
    folder: { name: path.basename(folder), uri, reader: diskReader(folder), exclude },
    path: file,
    size: bytes.length,
    read: async () => bytes,
  };
}

/** Makes a folder a repository with one commit, and returns that commit's id. */
export async function commitAll(folder: string): Promise<string> {
  const git = ['git', '-C', folder, '-c', 'user.name=a', '-c', 'user.email=a@example.org'];
  // It would go on in the background, and outlast the test.
  git.push('-c', 'gc.auto=0');
  for (const step of ['init', 'add .', 'commit -qm one']) await exec([...git, ...step.split(' ')]);
  return exec([...git, 'rev-parse', 'HEAD']);
}

/** A committed project of so many Python files in 275 folders, with `script` as job.sbatch. */
export async function writeProject(folder: string, files: number, script: string): Promise<void> {
  const names = Array.from({ length: files }, (_, n) => `src/p${n % 25}/q${n % 250}/m${n}.py`);
  writeFiles(folder, Object.fromEntries(names.map((name) => [name, `# ${name}\n`.repeat(50)])));
  writeFiles(folder, { 'job.sbatch': script, '.gitignore': '*.pyc\ndata/\n*.sif\n' });
  await commitAll(folder);
  // Files of the last two seconds are read in any case.
  await setTimeout(2000);
}
