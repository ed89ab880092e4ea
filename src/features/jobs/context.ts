import type { Context } from '../shared/context';
import type { JobEvents } from './history/events';
import type { History } from './history/history';
import type { JobRecords } from './records';

export interface JobContext extends Pick<Context, 'sshConfig' | 'quietly'> {
  readonly history: History;
  readonly jobRecords: JobRecords;
  readonly jobEvents: JobEvents;
}
