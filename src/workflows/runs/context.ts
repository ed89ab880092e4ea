import type { Context } from '../context';
import type { JobContext } from '../jobs/context';
import type { Projects } from '../project/projects';
import type { Submitter } from '../submit/submitter';
import type { Tokens } from '../submit/tokens';
import type { OwnFolders } from './ownFolders';

export interface RunContext extends JobContext, Pick<Context, 'storageFolder'> {
  readonly projects: Projects;
  readonly ownFolders: OwnFolders;
  readonly submitter: Submitter;
  readonly tokens: Tokens;
}
