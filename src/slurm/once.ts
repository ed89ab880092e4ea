import { script, type Request } from '../remote/command';
import onceScript from './once.sh';

/** What once.sh says of a command. */
export interface Receipt {
  /** An exit status, or `never`, `unwritable`, `unprepared`, `running` or `unknown`. */
  readonly state: string;
  /** When it started, by the cluster's clock. No later write in its folder has an earlier time. */
  readonly since: number;
  /** What it printed. */
  readonly lines: readonly string[];
}

/**
 * Runs a command at most once for a receipt, however often it is sent. With none, it only asks.
 * Its `preparation` runs at most once too, and so never under what the command has started.
 */
export function once(
  receipt: string,
  command: readonly string[] = [],
  folder = '/',
  { argv, stdin }: Request = { argv: [] },
): Request {
  const args = [receipt, folder, String(argv.length), ...argv, ...command];
  return { ...script('once', onceScript, args), stdin };
}

export function parseReceipt(printed: string): Receipt {
  const [header = '', ...lines] = printed.split('\n');
  const [state = '', time] = header.split(' ');
  return { state, since: Math.round(Number(time) * 1000), lines };
}
