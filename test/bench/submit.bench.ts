import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { submit } from '../../src/workflows/submit/submit';
import { formatCount, formatTime, race, report, under } from '../support/bench';
import { scratchFolder } from '../support/helpers';
import { exec, onLogin } from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';
import { commitAll, projectFile, writeFiles } from '../support/project';

const RUNS = 7;
const SCRIPT = '#!/bin/sh\n#SBATCH --hold\n';

describe('submit benchmarks', () => {
  const laptop = new Laptop();
  const at = scratchFolder();

  for (const files of [5000, 50_000]) {
    it(`submits from a project of ${files} files in which nothing has changed`, async () => {
      const names = Array.from({ length: files }, (_, n) => `src/p${n % 25}/q${n % 250}/m${n}.py`);
      writeFiles(at(), Object.fromEntries(names.map((name) => [name, `# ${name}\n`.repeat(50)])));
      writeFiles(at(), { 'job.sbatch': SCRIPT, '.gitignore': '*.pyc\ndata/\n*.sif\n' });
      // Files of the last two seconds are read in any case.
      for (const name of names) utimesSync(at(name), 1e9, 1e9);
      await commitAll(at());

      const { workbench, cluster } = laptop;
      const project = () => submit(workbench, cluster, projectFile(at(), 'job.sbatch'), {});
      const alone = () => submit(workbench, cluster, workspaceFile('job.sbatch', SCRIPT), {});
      const rsync = () => exec(['rsync', '-a', '--exclude=.git', `${at()}/`, 'hlrn:by-hand']);
      await Promise.all([project(), alone(), rsync()]);
      assert.equal(await onLogin('find hpc-workbench -name "*.py" | wc -l'), String(files));

      const [whole, script, byHand] = await race([project, alone, rsync], RUNS);
      const added = whole! - script!;
      report({
        work: `Submit with nothing changed, ${formatCount(files)} files`,
        ours: `${formatTime(added)} more than a script alone`,
        baseline: `${formatTime(byHand!)}: \`rsync -a\``,
        target: files === 5000 ? under(1000, added) : undefined,
      });
    });
  }
});
