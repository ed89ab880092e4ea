import type { AttachContext } from '../attach/context';
import type { AgreedTokens } from '../submit/agreedTokens';
import type { AppRecords } from './records';

export interface AppContext extends AttachContext {
  readonly apps: AppRecords;
  /** The bundle of keeper/main.ts. */
  readonly portKeeper: string;
  readonly agreedTokens: AgreedTokens;
}
