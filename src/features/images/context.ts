import type { RunContext } from '../runs/context';
import type { AwaitedBuilds } from './awaitedBuilds';

export interface ImageContext extends RunContext {
  readonly builds: AwaitedBuilds;
}
