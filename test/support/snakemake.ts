// Real Snakemake on the lab's login node.
import { eventually } from './eventually';
import { onLogin } from './lab';

/** Two alignments wait for the file `go`, a count fails if `bad` exists, and the end waits for `last`. */
const SNAKEFILE = `
localrules: all

rule all:
    input: "counts.txt"
    shell: "touch waits; until [ -e last ]; do sleep 0.2; done"

rule align:
    output: "{sample}.bam"
    shell: "until [ -e go ]; do sleep 0.2; done; touch {output}"

rule count_reads:
    input: "s1.bam", "s2.bam"
    output: "counts.txt"
    shell: "echo counting; [ ! -e bad ]; touch {output}"
`;

const DEBIANS =
  'PYTHONPATH=/opt/tools/snakemake/usr/lib/python3/dist-packages /usr/bin/python3 -m snakemake';

/** Starts a workflow in a folder of the home folder. The file `ended` is made when it has ended. */
export async function startSnakemake(
  folder: string,
  options: string,
  program = DEBIANS,
): Promise<void> {
  await onLogin(
    `mkdir -p "$1"; cd "$1"; printf %s "$2" >Snakefile; rm -f ended
     (set +e; ${program} --jobs 4 --scheduler greedy ${options}; touch ended) &>said </dev/null &`,
    folder,
    SNAKEFILE,
  );
}

/** Snakemake looks at its jobs only now and then. */
export async function untilFile(file: string): Promise<void> {
  await eventually(`${file} is there`, () => onLogin('ls "$1"', file), 300_000);
}
