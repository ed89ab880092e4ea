import { parseCount, parseSize, type ReportReader, type ReportRow } from './reader';

const COLUMNS = 14;

/** CSCS's own `quota`. A limit is the project's where the project's usage is given. */
export const readCscs: ReportReader = (text) =>
  [...text.matchAll(/^\| *(\/.*)\| *$/gm)].map(([row, inside = '']): ReportRow => {
    const cells = inside.split('|').map((cell) => cell.trim());
    const [folder = '', , used, , grace, projectUsed, , soft] = cells;
    const [files, , filesGrace, projectFiles, , softFiles] = cells.slice(8);
    const quota = {
      space: {
        used: parseSize(projectUsed) ?? parseSize(used),
        soft: parseSize(soft),
        grace: parseGrace(grace),
      },
      files: {
        used: parseCount(projectFiles) ?? parseCount(files),
        soft: parseCount(softFiles),
        grace: parseGrace(filesGrace),
      },
    };
    return {
      // Home is listed by its path on the file server.
      path: /^(\/\w+)?\/users\//.test(folder) ? '~' : folder,
      scope: parseSize(projectUsed) === null ? 'user' : 'project',
      quota: cells.length === COLUMNS ? quota : row,
    };
  });

function parseGrace(text: string | undefined): string | undefined {
  return text === '-' || text === 'Unknown' ? undefined : text;
}
