import { oneLine } from '../../../base/text';
import { formatBytes } from '../../../base/units';
import type { Measured } from '../../../remote/files/removal';

export interface Amount {
  readonly bytes: number;
  readonly files: number;
}

export function describeCount(files: number): string {
  return `${files.toLocaleString('en')} ${files === 1 ? 'file' : 'files'}`;
}

export function describeAmount({ bytes, files }: Amount): string {
  return `${formatBytes(bytes)} in ${describeCount(files)}`;
}

export function describeRemoval(measured: Measured): string {
  const amount = `${measured.isWhole ? '' : 'at least '}${describeAmount(measured)}`;
  return `${oneLine(measured.realPath)} (${measured.isLink ? 'only the link' : amount})`;
}
