import { jobFolders, logFolders } from '../../src/workflows/submit/jobFolders';
import { examples } from '../support/helpers';

const SUBMISSION = { script: '/p/j.sh', cwd: '/p', sbatchArgs: [], args: [] };

describe('log folders', () => {
  examples(
    (options: string) => logFolders(`#SBATCH ${options}`, SUBMISSION, 'me'),
    [
      ['-o x.out', []],
      ['-o a/x --out=b/x --error b/y', ['/p/b']],
      ['-D run -Jn -o/s/%u/%x/%j.out -e e/%j', ['/s/me/n', '/p/run/e']],
      ['--open-mode=a/b -o %j/x', []],
    ],
  );
});

describe('the log folders that are made once the job has an id', () => {
  examples(
    (options: string) => jobFolders(`#SBATCH ${options}`, SUBMISSION, 'me')?.patterns,
    [
      ['-o logs/%j.out', undefined],
      ['-o %u/%4A/out -e %j/err', ['/p/me/%4j', '/p/%j']],
      ['-a 1-5:2%2 -o %A/%a/out', ['/p/%j/1', '/p/%j/3', '/p/%j/5']],
      ['-a 1-3 -o %j/out', undefined],
      ['-a 1-9999 -o %a/out', undefined],
      ['-o %N/%j/out', undefined],
      ['-Q -o %j/out', undefined],
      ['-M other -o %j/out', undefined],
    ],
  );
});
