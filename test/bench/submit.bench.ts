import assert from 'node:assert/strict';
import { utimesSync } from 'node:fs';
import { submit } from '../../src/workflows/submit';
import { scratchFolder } from '../support/helpers';
import { exec, onLogin } from '../support/lab';
import { Laptop, workspaceFile } from '../support/laptop';
import { projectFile, writeFiles } from '../support/project';

const FILES = 5000;
const RUNS = 7;
const SCRIPT = '#!/bin/sh\n#SBATCH --hold\n';

/** The median of each. They take turns, so that a change in the machine's load reaches all. */
async function race(work: (() => Promise<unknown>)[]): Promise<number[]> {
  const times = work.map((): number[] => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, one] of work.entries()) {
      const start = performance.now();
      await one();
      times[index]!.push(performance.now() - start);
    }
  }
  return times.map((all) => Math.round(all.sort((a, b) => a - b)[RUNS >> 1]!));
}

describe('submit benchmarks', () => {
  const laptop = new Laptop();
  const at = scratchFolder();

  it('submits from a large project in which nothing has changed', async () => {
    const names = Array.from({ length: FILES }, (_, n) => `src/p${n % 25}/q${n % 250}/m${n}.py`);
    writeFiles(at(), Object.fromEntries(names.map((name) => [name, `# ${name}\n`.repeat(100)])));
    writeFiles(at(), { 'job.sbatch': SCRIPT, '.gitignore': '*.pyc\ndata/\n*.sif\n' });
    // Files of the last two seconds are read in any case.
    for (const name of names) utimesSync(at(name), 1e9, 1e9);
    const git = ['git', '-C', at(), '-c', 'user.name=a', '-c', 'user.email=a@example.org'];
    for (const step of ['init', 'add .', 'commit -qm one'])
      await exec([...git, ...step.split(' ')]);

    const { workbench, cluster } = laptop;
    const project = () => submit(workbench, cluster, projectFile(at(), 'job.sbatch'), {});
    const alone = () => submit(workbench, cluster, workspaceFile('job.sbatch', SCRIPT), {});
    const rsync = () => exec(['rsync', '-a', '--exclude=.git', `${at()}/`, 'hlrn:by-hand']);
    await Promise.all([project(), alone(), rsync()]);
    assert.equal(await onLogin('find hpc-workbench -name "*.py" | wc -l'), String(FILES));

    const [whole, script, byHand] = await race([project, alone, rsync]);
    console.table([
      {
        work: `Submit with nothing changed, ${FILES} files`,
        ours: `${whole! - script!} ms more than a script alone (${script} ms)`,
        baseline: `${byHand} ms: rsync -a`,
      },
    ]);
  });
});
