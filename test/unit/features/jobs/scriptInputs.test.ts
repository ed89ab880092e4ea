import { filesNamed, variablesRead } from '../../../../src/features/jobs/resubmit/scriptInputs';
import { argumentsOf } from '../../../../src/features/jobs/resubmit/terminalJob';
import { examples } from '../../../support/helpers';

describe('the variables that a script leaves to its terminal', () => {
  examples(
    (script: string) => variablesRead(script, !script.startsWith('import')),
    [
      ['run $A "${B}" ${C:-1} $SLURM_JOB_ID $RANDOM $1 $? # $D', ['A', 'B', 'C']],
      ['A=1; export B=$A; for c in 1; do read -r d e; echo $B $c $d $e; done', []],
      ['RATE=${RATE:-1}; export PYTHONPATH=$PYTHONPATH:src', ['RATE']],
      [`awk '{print $NF}'; echo "it's \\$A $B"; bash -c 'echo $C'`, ['B', 'C']],
      ["cat <<'E'\n$A\nE\nrun --seed=$seed", ['seed']],
      ['module load cuda; ls $CUDA_HOME $RATE', ['RATE']],
      ['import os; os.environ["A"]; os.getenv(\'B\'); os.environ["C"] = "$D"', ['A', 'B']],
    ],
  );
});

describe('arguments that Slurm has joined', () => {
  examples(
    ([script, line]: string[]) => {
      const words = { args: line!.split(' '), isWhole: true };
      const { args, doubt } = argumentsOf(words, script!, true);
      return args.join('|') + (doubt ? '?' : '');
    },
    [
      [['run "$1" "$2"', 'a b'], 'a|b'],
      [['run "$1" "$2"', 'a b c'], 'a|b|c?'],
      [['run "$1"', 'a  b'], 'a  b?'],
      [['run $@', 'a b'], 'a|b'],
      [['run "$@"', 'a --lr 3 --fast'], 'a|--lr|3|--fast'],
      [['run "$@"', '--name my run'], '--name|my|run?'],
      [['run "$@"', '--name=my run'], '--name=my|run?'],
    ],
  );
});

describe('the files that a script may read', () => {
  examples(
    (script: string) => filesNamed(script, { workDir: '/w', home: '/h' }),
    [
      ['python a.py --config=~/c.yml --out r.csv >log.txt 2>/dev/null', ['/w/a.py', '/h/c.yml']],
      ['cd src; ./run', ['/w/run', '/w/src/run', '/w/src', '/w/src/src']],
      [
        'cd "/my runs" && ./a',
        ['/my runs', '/my', '/w/a', '/my runs/a', '/w/runs', '/my runs/runs'],
      ],
    ],
  );
});
