import { formatDuration, sum } from '../../../base/units';
import { EXPIRED } from '../usage';
import { AMOUNT, parseCount, parseSize, understood, type PathReader } from './reader';

const FIGURE = `(${AMOUNT}) +(${AMOUNT}) +(${AMOUNT}) +(\\S+)`;
/** A long path has a line of its own, so a row is known by its end. */
const ROW = new RegExp(`\\s${FIGURE} +${FIGURE} *$`, 'gm');
const SECONDS: Record<string, number> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1 };

/** `lfs quota`. Its stars are ignored, as 2.17 puts one on the wrong figure. */
export const readLustre: PathReader = (text) => {
  const owner = /^Disk quotas for (?:grp|group|prj) (\S+)/m.exec(text)?.[1];
  const quotas = [...text.matchAll(ROW)].map(([row, ...cells]) => {
    const [used = null, soft, hard] = cells.slice(0, 3).map((cell) => parseSize(cell, 1024));
    const [files = null, softFiles, hardFiles] = cells.slice(4, 7).map(parseCount);
    return {
      owner,
      space: { used, soft, hard, grace: parseGrace(cells[3]) },
      files: { used: files, soft: softFiles, hard: hardFiles, grace: parseGrace(cells[7]) },
      doubt: row.includes('[') ? 'A storage server is down, so more may be in use.' : undefined,
    };
  });
  return understood(quotas, text, /^Disk quotas for|^ *Filesystem|is using default|not enabled/);
};

function parseGrace(text = '-'): string | undefined {
  if (text === '-') return undefined;
  if (text === 'none') return EXPIRED;
  const parts = [...text.matchAll(/(\d+)([wdhms])/g)];
  const seconds = parts.map(([, count, unit = '']) => Number(count) * (SECONDS[unit] ?? 0));
  return parts.length > 0 ? formatDuration(sum(seconds)) : text;
}
