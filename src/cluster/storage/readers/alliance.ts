import { parseCount, parseSize, type ReportReader, type ReportRow } from './reader';

const ROW = /^ *(\/\S+|Home|Scratch|Project|Nearline) \((?:(user|group|project) )?(.+?)\) +(.+)$/gm;
/** Numbers are padded, so spaces come after a slash and before a unit. */
const AMOUNT = ' *([\\d.]+ *[a-zA-Z]*) *';
const FIGURES = new RegExp(`^${AMOUNT}/${AMOUNT} ${AMOUNT}/${AMOUNT}$`);

/** `diskusage_report`, in today's layout and the two before it. It shows soft limits alone. */
export const readAlliance: ReportReader = (text) =>
  [...text.matchAll(ROW)].map(([row, label = '', kind, owner = '', rest = '']): ReportRow => {
    const root = label.startsWith('/') ? label : `/${label.toLowerCase()}`;
    const isOwn = kind === 'user' || root === '/home' || root === '/scratch';
    const [, used, soft, files, softFiles] = FIGURES.exec(rest) ?? [];
    const quota = {
      owner: isOwn ? undefined : owner,
      space: { used: parseSize(used), soft: parseSize(soft) },
      files: { used: parseCount(files), soft: parseCount(softFiles) },
    };
    return {
      path: root === '/home' ? '~' : root.includes('/', 1) ? root : `${root}/${owner}`,
      scope: isOwn ? 'user' : kind === 'group' ? 'group' : 'project',
      quota: used === undefined ? row.trim() : quota,
    };
  });
