import type { Cluster } from '../../../cluster/cluster';
import type { FileCommandContext } from '../../files/vscode/start';
import type { SubmitServices } from '../../submit/vscode/submitFile';
import type { ViewOptions } from '../arrangement';
import type { ClearedJobs } from '../cleared';
import type { JobDocuments } from './documents';
import type { LogDocuments } from './logDocuments';

/** A job's actions also submit it again, and download its results. */
export type JobServices = SubmitServices &
  FileCommandContext & {
    readonly logs: LogDocuments;
    readonly jobDocuments: JobDocuments;
    readonly jobViewOptions: ViewOptions;
    readonly clearedJobs: ClearedJobs;
    readonly openJobPage: (cluster: Cluster, id: string) => Promise<void>;
  };
