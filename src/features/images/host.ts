// What a build needs of the host that starts it.
import type { Cluster } from '../../cluster/cluster';
import type { Language, Source } from '../../languages/language';
import type { Dialogs } from '../shared/dialogs';
import type { Memory } from '../shared/remembered';
import type { SourceTree } from './buildContext';

export interface SourceFolder extends SourceTree {
  /** Where it is on this computer's disk, if it is. */
  readonly diskPath?: string;
}

/** A file that says what to build. */
export interface RecipeFile extends Source {
  readonly name: string;
  readonly bytes: Uint8Array;
  /** Its whole path, with forward slashes. */
  readonly fullPath: string;
  /** Its path from `root`. */
  readonly path: string;
  /** Its project, or else the folder that it is in. */
  readonly root: SourceFolder;
  readonly folder: SourceFolder;
  /** Undefined if it is on no cluster. */
  findOnCluster(): Promise<{ cluster: Cluster; path: string } | undefined>;
  /** Returns the project's folder on the cluster. Undefined if the file is in no project. */
  sendProject(cluster: Cluster): Promise<string | undefined>;
}

export interface BuildHost {
  readonly dialogs: Dialogs;
  readonly memory: Memory;
  pickCluster(): Promise<Cluster>;
  /** The editor keeps the languages out of its first bundle. */
  loadLanguage(id: 'apptainer' | 'edf'): Promise<Language>;
  /** Shows an empty output for a build on this computer, and returns what adds to it. */
  openOutput(): (text: string) => void;
}
