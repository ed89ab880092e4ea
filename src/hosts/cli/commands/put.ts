import * as path from 'node:path';
import { confirmAndUpload, type UploadItem } from '../../../features/files/uploadQuestions';
import { findUpload } from '../../../features/files/uploadSource';
import { diskReader } from '../../../features/runs/project/reader';
import type { Subcommand } from '../command';
import { expandWildcards } from '../hpcLint';
import { ABOUT_PATHS, remotePaths, transfer } from '../transfers';

interface Options {
  readonly to?: string;
  readonly overwrite?: boolean;
}

export const command: Subcommand<Options, [string[]]> = {
  summary: 'Upload files and folders',
  details: ABOUT_PATHS,
  examples: ['put data', 'put model.sif weights --to /scratch/me'],
  declare: (it) =>
    it
      .argument('<path...>', 'on this computer')
      .option('--to <folder>', "on the cluster, if not this folder's copy")
      .option('--overwrite', 'replace files that differ, without asking'),

  async run(session, { to = '.', overwrite }, given) {
    const paths = process.platform === 'win32' ? given.flatMap(expandWildcards) : given;
    const cluster = await session.connect();
    const [folder = to] = await remotePaths(session, cluster, [to]);
    return transfer(session, { destination: folder, overwrite }, (dialogs) =>
      confirmAndUpload(session.workbench, dialogs, cluster, {
        items: paths.map(itemAt),
        folder,
        resume: () => Promise.resolve(),
      }),
    );
  },
};

function itemAt(given: string): UploadItem {
  const { dir, base: name } = path.parse(path.resolve(given));
  const start = { from: name || '.', to: name, shownAs: given };
  return { name, find: (signal) => findUpload(diskReader(dir), start, signal) };
}
