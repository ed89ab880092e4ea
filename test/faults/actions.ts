// What a window does for each operation: the calls that the editor's command makes.
import { statSync } from 'node:fs';
import * as path from 'node:path';
import { HpcError } from '../../src/base/errors';
import type { Cluster } from '../../src/cluster/cluster';
import { attachToNewJob } from '../../src/features/attach/attach';
import { saveContent } from '../../src/features/files/content';
import { download } from '../../src/features/files/download';
import { planDownload } from '../../src/features/files/downloadPlan';
import { upload } from '../../src/features/files/upload';
import { writeLoginEntries } from '../../src/features/setup/loginEntries';
import { ensureIncluded } from '../../src/features/setup/sshInclude';
import { submit } from '../../src/features/submit/submit';
import type { Workbench } from '../../src/features/workbench';
import { entriesAt } from '../../src/remote/files/look';
import { checksumOf } from '../../src/remote/transfer/checksum';
import { onDisk } from '../../src/remote/transfer/disk';
import { planOf } from '../support/attaching';
import { projectFile } from '../support/project';
import type { OperationName } from './cases';
import { filesUnder, LOCAL_FOLDER, notes, REMOTE_FOLDER } from './places';

export interface Order {
  readonly operation: OperationName;
  readonly isVariant: boolean;
  /** Tells the work of two windows apart. */
  readonly author: 'first' | 'second';
}

type Action = (workbench: Workbench, cluster: Cluster, order: Order) => Promise<void>;

export const ACTIONS: Record<OperationName, Action> = {
  /** The variant's log folder has the job's id in its name, so the job is held for a moment. */
  async submit(workbench, cluster, { isVariant, author }) {
    const sbatchArgs = [`--job-name=${author}`, ...(isVariant ? ['--output=logs/%j/out'] : [])];
    await submit(workbench, cluster, projectFile(LOCAL_FOLDER, 'job.sh'), { sbatchArgs });
  },

  /** The variant uses a preset, which has one job however often it is asked for. */
  async attach(workbench, cluster, { isVariant }) {
    await ensureIncluded(workbench);
    await attachToNewJob(workbench, cluster, planOf({}, isVariant ? 'small' : undefined));
  },

  async upload(_workbench, cluster) {
    const files = filesUnder(LOCAL_FOLDER).map((name) => {
      const { size, mtimeMs } = statSync(path.join(LOCAL_FOLDER, name));
      return { ...onDisk(path.join(LOCAL_FOLDER, name), size), path: name, modifiedMs: mtimeMs };
    });
    await cluster.connect();
    await upload(cluster, REMOTE_FOLDER, files);
  },

  async download(_workbench, cluster) {
    await cluster.connect();
    const plan = await planDownload(cluster, [REMOTE_FOLDER]);
    const [skipped] = await download(cluster, plan, path.dirname(LOCAL_FOLDER));
    if (skipped) throw new HpcError('local-file', skipped.reason, { nextStep: 'It was skipped.' });
  },

  /** The variant's file is large. */
  async save(_workbench, cluster, { isVariant, author }) {
    const [file, old] = [`${REMOTE_FOLDER}/notes`, notes('old', isVariant)];
    const opened = { checksum: checksumOf([old]), size: old.length, modifiedMs: 0 };
    await cluster.connect();
    await cluster.run(entriesAt([file]));
    await saveContent(cluster, file, notes(author, isVariant), opened);
  },

  /** Add Cluster. In the variant the user's config has a hard link, and is written in place. */
  async config(workbench, cluster, { author }) {
    const host = { name: author, hostName: 'gateway', port: author === 'first' ? 2201 : 2202 };
    await ensureIncluded(workbench);
    await writeLoginEntries(workbench, cluster.site, host, 'researcher');
  },
};
