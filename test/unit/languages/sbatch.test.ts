import assert from 'node:assert/strict';
import { sbatch } from '../../../src/languages/sbatch';
import { Sites } from '../../../src/sites/sites';
import { examples } from '../../support/helpers';
import {
  accepting,
  FACTS,
  fixed,
  labelsAt,
  offeredFixes,
  ON_CLUSTER,
  summaries,
  withCursor,
} from '../../support/languages';

const TOP = '#!/bin/bash\n#SBATCH ';
const script = (rest: string): string => `${TOP}${rest}\n`;

describe('sbatch directives', () => {
  examples(
    (rest: string) => summaries(sbatch, script(rest)),
    [
      ['--part=cpu -t5 --tasks 2 -HQ -J "a b" # note', []],
      ['--nodelist=gpu[01-03] -C "[rack1|rack2]" --array=[1-3] --wrap="echo $HOME"', []],
      ['--segment=4 --nodes=1-5:2 --container-image="nvcr.io#a/b" --exclusive=topo', []],
      ['--mem=1G\n#SBATCH hetjob\n#SBATCH --mem=2G', []],
      ['--tim=5', ['error ambiguous-option: --tim']],
      ['--res=a', ['warning ambiguous-option: --res']],
      ['--partiton cpu -z 1', ['error unknown-option: --partiton', 'error unknown-option: -z']],
      ['--mpi=pmix', ['error unknown-option: --mpi']],
      ['--gpu_cmode shared', ['warning unknown-option: --gpu_cmode']],
      ['--mem=1.5G -n 0', ['error bad-value: 1.5G', 'error bad-value: 0']],
      ['--hold=yes', ['error bad-value: --hold=yes']],
      ['--time=', ['error bad-value: --time=']],
      ['--mail-type=END,FAILED', ['warning bad-value: FAILED']],
      ['-a 5-1 -a 1-5 -o %a', ['info overridden: -a 5-1']],
      ['-J my first job', ['error stray-word: first job']],
      ['-J "open', ['error unclosed-quote: "open']],
      ['-J', ['error missing-value: -J']],
      ['-J\n#SBATCH --hold', ['warning missing-value: -J']],
      ['--mem=1G --mem-per-cpu=1G', ['error conflicting-options: --mem-per-cpu=1G']],
      ['--container-image=nvcr.io#a/b', ['warning cut-short: #a/b']],
      ['-n 1 hetjob -n x', ['warning cut-short: hetjob']],
      ['-o ~/x -J $NAME', ['warning not-expanded: ~/x', 'warning not-expanded: $NAME']],
      ['-t soon -o ~/a', ['error bad-value: soon', 'warning not-expanded: ~/a']],
      ['-J <name> -n x', ['warning placeholder: <name>', 'error bad-value: x']],
      ['-J $NAME extra', ['warning not-expanded: $NAME', 'error stray-word: extra']],
      ['-n $N', ['error not-expanded: $N']],
      ['-J [job_name]', ['warning placeholder: [job_name]']],
      ['-t [expected run time]', ['error placeholder: [expected run time]']],
      ['-a 1-9 -o %x-%A.out -e %j.err', ['warning shared-log: %x-%A.out']],
      ['-a 1-9 -o all.out --open-mode=append', []],
      ['-J “a”', ['warning pasted-character: “a”']],
      ['-J Größe–模型', []],
      ['--gres\u00a0gpu:1', ['error invisible-character: \u00a0']],
      ['-n\u00a01', ['error invisible-character: \u00a0']],
      [
        '-H\n##SBATCH -p a\n# SBATCH -p b\n #SBATCH -p c',
        ['hint ignored-directive: # SBATCH', 'warning ignored-directive:  #SBATCH'],
      ],
    ],
  );
});

describe('sbatch commands', () => {
  examples(
    (body: string) => summaries(sbatch, script(`--gres=gpu:1\n${body}`)),
    [
      ['set -e\n#SBATCH -t 5', ['warning late-directive: #SBATCH -t 5']],
      ["cat <<'END' | sbatch\n#SBATCH -t 5\nEND\necho '\n#SBATCH -t 5'", []],
      ['echo $((1 << 2)) "${#a}"\n#SBATCH -t 5', ['warning late-directive: #SBATCH -t 5']],
      ['srun singularity exec -B a:b x.sif --nv python', ['warning misplaced-nv: --nv']],
      ['apptainer exec x.sif python', ['warning gpu-not-passed: exec']],
      ['id=$(docker run --rm image)', ['warning gpu-not-passed: run']],
      ['apptainer exec --bind $(pwd):/a,`pwd` \\\n  --nv x.sif python', []],
      ['apptainer exec --security uid:1 --nv x.sif python', []],
      ['apptainer exec $OPTIONS x.sif python', []],
      ['apptainer exec instance://mine python', []],
      ['export APPTAINER_NV=1\napptainer run x.sif', []],
      ['module load rocm\nsingularity exec x.sif python', []],
      ['apptainer build x.sif x.def\n# apptainer run x.sif', []],
      ['ls /a/[your_folder]/[a-z_]* ${a[the_key]}', ['warning placeholder: [your_folder]']],
      ['cd $WORKING_DIR', ['warning undefined-variable: WORKING_DIR']],
      ['WORKING_DIR=/a\ncd $WORKING_DIR', []],
      [
        '#SBATCH --environment=a\nsrun --environment=a ls',
        ['warning nested-container: --environment=a'],
      ],
    ],
  );
});

describe('sbatch quick fixes', () => {
  examples(
    (rest: string) => fixed(sbatch, script(rest)).slice(TOP.length, -1),
    [
      ['--partiton=cpu', '--partition=cpu'],
      ['--tiem=5', '--time=5'],
      ['--job_name=a', '--job-name=a'],
      ['--include=n1', '--nodelist=n1'],
      ['–mem=4G', '--mem=4G'],
      ['—cpus–per–task 4', '--cpus-per-task 4'],
      ['–p cpu', '-p cpu'],
      ['-J “my job”', '-J "my job"'],
      ['-time=5', '--time=5'],
      ['--time = 5', '--time=5'],
      ['-J=a', '-J a'],
      ['--nice 5', '--nice=5'],
      ['--mem=1.5G', '--mem=1536M'],
      ['--mem=64GiB', '--mem=64G'],
      ['-t 36h', '-t 1-12:00:00'],
      ['-o /s/${USER}/x', '-o /s/%u/x'],
      ['-a 1-3 -o "a b.out"', '-a 1-3 -o "a b_%A_%a.out"'],
      ['-H\nls\n#SBATCH -t 5\npwd\n#SBATCH -n 1', '-H\n#SBATCH -t 5\n#SBATCH -n 1\nls\npwd'],
      ['-G 1\napptainer exec x.sif --nv ls', '-G 1\napptainer exec --nv x.sif ls'],
      ['-G 1\napptainer exec x.sif ls', '-G 1\napptainer exec --nv x.sif ls'],
    ],
  );
  examples(
    (text: string) => fixed(sbatch, text),
    [
      ['#SBATCH -H\n', '#!/bin/bash\n#SBATCH -H\n'],
      ['# note\n#!/bin/sh\nls\n', '#!/bin/sh\n# note\nls\n'],
    ],
  );
});

describe('sbatch against a cluster', () => {
  examples(
    (rest: string) => summaries(sbatch, script(rest), ON_CLUSTER),
    [
      ['-p gpu:shared -t 30 -G a100:8 -C "80gb&inet" -w g[1-2] -A Science -q short', []],
      ['-A def-pi --licensed -t 0 -x c[1-999999999]', []],
      ['-x c[1-999999999:2] -w c[1-9999]n[1-9999]', []],
      ['-M elsewhere -p other', []],
      ['-p cpu,gpu:shared -t 1-0 -G 1', []],
      ['-p cpus -A art', ['warning not-on-cluster: cpus', 'warning not-on-cluster: art']],
      ['-q long -C ib*2', ['warning not-on-cluster: long', 'warning not-on-cluster: ib']],
      ['--container-image=a', ['warning not-on-cluster: --container-image']],
      ['-x c[01-03]', ['warning not-on-cluster: c[01-03]']],
      ['-p gpu:shared --gres=gpu:v100:1', ['warning not-on-cluster: v100']],
      ['-p gpu:shared --gpus-per-node=5', ['warning over-limit: 5']],
      ['--gres=gpu', ['warning over-limit: gpu']],
      ['-t 2-00:00:01', ['warning over-limit: 2-00:00:01']],
      ['-q short -t 121', ['warning over-limit: 121']],
      ['-q Short -t 121', ['warning over-limit: 121']],
      ['-N 3 --mem=65G', ['warning over-limit: 3', 'warning over-limit: 65G']],
      ['-c 6 --ntasks-per-node=3', ['warning over-limit: 6']],
      ['-p <partition>', ['warning placeholder: <partition>']],
    ],
  );

  examples(
    ([site, rest]: string[]) =>
      sbatch
        .check({ text: script(rest!), encoding: 'utf-8' }, { site: new Sites().get(site) })
        .map(({ message }) => /needs (.*) for|picks/.exec(message)?.[1] ?? 'picks'),
    [
      [
        ['dei', '-n 1 --mem-per-cpu=1G'],
        ['--partition', '--time'],
      ],
      [['dei', '-n 1 -p a -t 1'], ['--mem or --mem-per-cpu']],
      [['alliance', '-t 60 -p a'], ['picks']],
      [['cscs', '-A g1'], []],
    ],
  );

  it("fills in an account that the site needs only if it is the user's default", () => {
    const site = new Sites().get('cscs');
    const facts = { ...FACTS, defaultAccount: 'science' };
    assert.deepEqual(offeredFixes(sbatch, script('-t 5'), { site }), []);
    assert.deepEqual(offeredFixes(sbatch, script('-t 5'), { ...ON_CLUSTER, site }), []);
    assert.equal(
      fixed(sbatch, script('-t 5'), { cluster: { name: 'alps', facts }, site }),
      script('-t 5\n#SBATCH --account=science'),
    );
  });
});

describe('sbatch hints', () => {
  examples(
    (rest: string) => sbatch.hints!(script(rest), '/a/run.sh').map(({ text }) => text),
    [
      ['-t 05-03', ['5 days 3 hours']],
      ['-t 01:00', ['1 minute']],
      ['-t 50:30:01', ['2 days 2 hours 31 minutes']],
      ['-t 0', ['no limit']],
      ['--array=1-10%2', ['10 tasks, 2 at a time']],
      ['-a 0-10:5,5,7', ['4 tasks']],
      ['-o %x-%j.out -J train', ['train-12345.out']],
      ['-a 3 -o %x_%3a', ['1 task', 'run.sh_003']],
      ['--mem=16 --tmp=16G', ['16 MiB']],
      ['--signal=B:USR1@90', ['USR1 to the script, 90 s before the limit']],
      ['-t soon --mem=1.5G', []],
    ],
  );
});

describe('sbatch completion', () => {
  examples(
    (rest: string) => labelsAt(sbatch, script(rest), ON_CLUSTER),
    [
      ['-p ▮', ['cpu', 'gpu:shared']],
      ['--acco=▮', ['science', 'def-pi']],
      ['-q▮', ['normal', 'short']],
      ['--gres=gpu:▮', ['gpu:1', 'gpu:a100:1']],
      ['-C "inet&▮', ['80gb', 'inet']],
      ['--exclude=c01,▮', ['c01', 'c02', 'g1', 'g2']],
      ['--environment=▮', ['pytorch', 'base']],
      ['-H\nsrun --environment=py▮', ['pytorch', 'base']],
      ['--open-mode ▮', ['append', 'truncate']],
      ['-t 5 # -▮', []],
      ['-H\nls --▮', []],
    ],
  );
  examples(
    ([rest, label]: string[]) =>
      accepting(sbatch, script(rest!), label!, ON_CLUSTER).slice(TOP.length, -1),
    [
      [['--cpus▮', '--cpus-per-task'], '--cpus-per-task='],
      [['--ti▮em=5', '--time'], '--time=5'],
      [['-▮', '-p'], '-p '],
      [['-t 5 ▮', '--hold'], '-t 5 --hold'],
      [['--mail-type=END,F▮', 'FAIL'], '--mail-type=END,FAIL'],
      [['-p gpu:s▮', 'gpu:shared'], '-p gpu:shared'],
      [['-o logs/%x-%▮', '%j'], '-o logs/%x-%j'],
      [['-H\n#SB▮', '#SBATCH'], '-H\n#SBATCH '],
    ],
  );
});

describe('sbatch hover and outline', () => {
  it('explains a short option and its value', () => {
    const hover = sbatch.hover(...withCursor(script('-H -▮t 05-03')));
    assert.equal(hover?.title, '-t --time=<duration>');
    assert.equal(hover.paragraphs[1], 'Here: 5 days 3 hours.');
  });

  it('says where an option exists', () => {
    assert.match(sbatch.hover(...withCursor(script('--seg▮ment=2')))!.paragraphs[0]!, /24\.05/);
  });

  it('lists the options of each component', () => {
    const outline = sbatch.outline(script('-n 1\n#SBATCH hetjob\n#SBATCH -G 2 -H'));
    assert.deepEqual(
      outline.map(({ name, children }) => [name, ...children!.map((child) => child.name)]),
      [
        ['Component 1', '--ntasks'],
        ['Component 2', '--gpus', '--hold'],
      ],
    );
  });
});
