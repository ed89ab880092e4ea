import type { Log } from '../../base/log';
import type { Clusters } from '../../cluster/clusters';
import type { OurConfig } from '../../remote/config/ourConfig';
import type { SshSettings } from '../../remote/sshProgram';
import type { Sites } from '../../sites/sites';
import type { PresetSettings } from '../attach/presets';

/** Each is read when it is needed, and throws if the user's value is malformed. */
export interface Settings extends PresetSettings {
  ssh(): SshSettings;
  manageConfig(): 'ask' | 'always' | 'never';
  /** Edits hpc.clusters as the user wrote it. The clusters have followed when it resolves. */
  editClusters(edit: (entries: unknown[]) => unknown[]): Promise<void>;
}

/** What belongs to no one feature. Each has a context of its own, with the parts that it needs. */
export interface Context {
  readonly clusters: Clusters;
  readonly sites: Sites;
  readonly settings: Settings;
  readonly log: Log;
  readonly storageFolder: string;
  readonly sshConfig: OurConfig;
  /** For background work, whose failure is worth a line in the log and no more. */
  quietly(work: Promise<unknown>): Promise<void>;
}
