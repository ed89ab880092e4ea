// The script that sbatch gets for one of hpc.toml's runs. runs/job/namedRun/ does the rest.
import { placeholdersIn, variableOf } from '../../languages/hpcToml/placeholders';
import { HPC_TOML } from '../../languages/hpcToml/schema';
import { parameterNames, pointsOf, textOf, type Grid } from '../../languages/hpcToml/sweep';
import { optionValue } from '../../languages/sbatch/directives';
import { quoted } from '../../languages/sbatch/edit';
import { quoteForShell } from '../../remote/quote';
import type { SiteProfile } from '../../sites/profile';
import { environmentOptions, inEnvironment } from '../attach/environment';
import type { NamedRun } from '../jobs/records';
import { withoutOptions } from '../jobs/submitLine';
import { OURS } from '../runs/project/paths';
import type { Script } from './workspaceFile';

/** They tie a job into its chain, and say nothing of what it runs. */
const CHAIN_OPTIONS = ['dependency', 'hold', 'kill-on-invalid-dep'];

/** `file` is hpc.toml, which stays the job's own file. */
export function withText(file: Script, text: string): Script {
  return { ...file, text, content: Buffer.from(text), isShell: true, isBatchScript: true };
}

export function namedRunScript(
  site: SiteProfile,
  run: NamedRun,
  sbatchArgs: readonly string[],
): string {
  const { name, command, env, sweep = [] } = run;
  const parameters = parameterNames(sweep);
  let end = 'END';
  while (command.includes(end)) end += '_';
  const runner = `exec bash "$HPC_OWN_FOLDER/${OURS}/run.sh"`;
  return [
    '#!/bin/bash',
    ...directivesFor(withoutOptions(sbatchArgs, CHAIN_OPTIONS)),
    '',
    `# The run ${name} of ${HPC_TOML}.`,
    ...(sweep[0] ? choosingPoint(sweep) : []),
    ...Object.entries(env).map(([key, value]) => `export ${key}=${asWord(value, parameters)}`),
    `${runner} ${quoteForShell(runnerOptions(site, run, sbatchArgs))}`.trim() + ` <<'${end}'`,
    command,
    end,
    '',
  ].join('\n');
}

/** A value stays on its option's line. */
function directivesFor(sbatchArgs: readonly string[]): string[] {
  const words = sbatchArgs.map(
    (word) => (word.startsWith('-') ? '\n#SBATCH ' : ' ') + quoted(word),
  );
  return words.join('').split('\n').slice(1);
}

function choosingPoint(sweep: readonly Grid[]): string[] {
  const lines = pointsOf(sweep).map((point, index) => {
    const values = Object.entries(point).map(
      ([name, json]) => `${variableOf(name)}=${quoteForShell([textOf(json)])}`,
    );
    return `  ${index}) export ${values.join(' ')} ;;`;
  });
  return ['case $SLURM_ARRAY_TASK_ID in', ...lines, 'esac'];
}

/** One word of the shell, in which all is text but the placeholders of these parameters. */
export function asWord(text: string, parameters: readonly string[]): string {
  const literal = (part: string): string => part && quoteForShell([part]);
  let [word, from] = ['', 0];
  for (const { name, isEscaped, start, end } of placeholdersIn(text)) {
    if (!parameters.includes(name)) continue;
    word += literal(text.slice(from, start));
    word += isEscaped ? literal(`{${name}}`) : `"$${variableOf(name)}"`;
    from = end;
  }
  return word + literal(text.slice(from)) || "''";
}

function runnerOptions(
  site: SiteProfile,
  { environment, continues, isForEachNode }: NamedRun,
  sbatchArgs: readonly string[],
): string[] {
  const { srunArgs } = inEnvironment(site, environment, []);
  const notice = /\d+$/.exec(optionValue(sbatchArgs, 'signal') ?? '')?.[0] ?? 0;
  return [
    ...(continues
      ? [`--continue=${continues.count}`, `--signal=${continues.signal}@${notice}`]
      : []),
    ...(isForEachNode ? ['--on-each-node'] : []),
    ...(srunArgs[0] ? srunArgs : environmentOptions(site, environment)),
  ];
}
