import { HpcError } from '../../base/errors';
import type { Request } from '../command';
import login from './login.sh';
import server from './server.sh';

/** Means the same in sh, csh and fish, one of which is the account's shell. */
export const START_COMMAND = `exec bash --norc -p -c 'IFS= read -r -d "" _hpc && eval "$_hpc"'`;
export const START_INPUT = fields([login, server]);
export const READY_LINE = 'hpc-workbench ready';

export interface Frame {
  readonly id: number;
  readonly type: 'pid' | 'out' | 'err' | 'exit';
  readonly value: string;
}

function fields(values: readonly (string | number)[]): string {
  return values.map((value) => `${value}\0`).join('');
}

export function encodeRun(id: number, { argv, stdin }: Request): string {
  if (argv.some((word) => word.includes('\0'))) {
    throw new HpcError('bad-input', "A command's argument holds a NUL character.", {
      nextStep: 'Remove it.',
    });
  }
  const input = Buffer.from(stdin ?? []).toString('base64');
  return fields(['run', id, argv.length, ...argv, input.length]) + input;
}

export function encodeStop(pid: string): string {
  return fields(['stop', pid]);
}

export function decodeFrame(line: string): Frame | undefined {
  const [, id, type, value] = /^(\d+) (pid|out|err|exit) (\S+)$/.exec(line) ?? [];
  if (value === undefined) return undefined;
  return { id: Number(id), type: type as Frame['type'], value };
}
