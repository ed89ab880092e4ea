import { parseCount, parseSize, preferring, understood, type PathReader } from './reader';

type Row = Readonly<Record<string, string | undefined>>;

const figure = (of: string): string =>
  ['Usage', 'Quota', 'Limit', 'InDoubt'].map((column) => `(?<${of}${column}>\\S+) +`).join('') +
  `(?<${of}Grace>\\d+ \\w+|\\w+)`;

const TABLE_ROW = new RegExp(
  '^(?<filesystemName>\\S+) +(?:(?<filesetname>\\S+) +)?(?:USR|GRP|FILESET) +' +
    `${figure('block')} *\\| *${figure('files')}`,
  'gm',
);

/** `mmlsquota -Y`, or the table that it prints otherwise. */
export const readGpfs: PathReader = (text, { device, fileset }) => {
  const table = [...text.matchAll(TABLE_ROW)].map(({ groups }): Row => groups ?? {});
  const rows = preferring(
    [...delimitedRows(text), ...table],
    ({ filesystemName }) => filesystemName === device.replace('/dev/', ''),
  );
  const quotas = inFileset(rows, fileset).map((row) => ({
    owner: row.quotaType === 'GRP' || row.quotaType === 'FILESET' ? row.name : row.filesetname,
    space: {
      used: parseSize(row.blockUsage, 1024),
      soft: parseSize(row.blockQuota, 1024),
      hard: parseSize(row.blockLimit, 1024),
      grace: parseGrace(row.blockGrace),
    },
    files: {
      used: parseCount(row.filesUsage),
      soft: parseCount(row.filesQuota),
      hard: parseCount(row.filesLimit),
      grace: parseGrace(row.filesGrace),
    },
  }));
  if (rows.length > 0) return quotas;
  return understood(quotas, text, /^Disk quotas|Block Limits|^Filesystem|no limits|:HEADER:/);
};

/** Where quotas are not kept for each fileset, a row names none, or all of them name the root. */
function inFileset(rows: Row[], fileset: string): Row[] {
  if (!fileset || rows.every(({ filesetname }) => filesetname === 'root')) return rows;
  return rows.filter(({ filesetname }) => !filesetname || filesetname === fileset);
}

/** The columns differ between installations, so they go by the HEADER row's names. */
function delimitedRows(text: string): Row[] {
  const lines = (text.match(/^mmlsquota:.*/gm) ?? []).map((line) => line.split(':'));
  const header = lines.find((cells) => cells[2] === 'HEADER') ?? [];
  return lines
    .filter((cells) => cells[2] !== 'HEADER' && cells.length === header.length)
    .map((cells) => Object.fromEntries(header.map((name, index) => [name, cells[index]])));
}

/** `none` means that all is well, where Lustre means that the grace has run out. */
function parseGrace(text: string | undefined): string | undefined {
  return text === 'none' ? undefined : text;
}
