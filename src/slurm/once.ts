import { script, type Request } from '../remote/command';
import onceScript from './once.sh';

/** What once.sh says of a command. */
export interface Receipt {
  /** An exit status, or `never`, `unwritable`, `running` or `unknown`. */
  readonly state: string;
  /** When it started, by the cluster's clock. */
  readonly since: number;
  /** What it printed. */
  readonly lines: readonly string[];
}

/** Runs a command at most once for a receipt, however often it is sent. With none, it only asks. */
export function once(receipt: string, command: readonly string[] = [], folder = '/'): Request {
  return script('once', onceScript, [receipt, folder, ...command]);
}

export function parseReceipt(printed: string): Receipt {
  const [header = '', ...lines] = printed.split('\n');
  const [state = '', time] = header.split(' ');
  return { state, since: Number(time) * 1000, lines };
}
