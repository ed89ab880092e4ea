// Save as a Run: the entry of hpc.toml that runs what a job ran, or what a submit would.
import { posix } from 'node:path';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Environment } from '../../languages/environment';
import { examine } from '../../languages/hpcToml/check';
import { runsIn } from '../../languages/hpcToml/explain';
import { layersOf, layersOn, namesOfCluster } from '../../languages/hpcToml/layers';
import { sbatchEntries, sbatchWords } from '../../languages/hpcToml/sbatchWords';
import { HPC_TOML, RUN_NAME, type Settings } from '../../languages/hpcToml/schema';
import { entryText } from '../../languages/hpcToml/write';
import { directiveWords, optionNames, optionValue } from '../../languages/sbatch/directives';
import { rivalsOf } from '../../languages/sbatch/rivals';
import { decode } from '../../languages/source';
import { familyId } from '../../slurm/arrays';
import { leaderId } from '../../slurm/components';
import { recordOf } from '../jobs/origins';
import type { Run } from '../jobs/records';
import { planResubmit } from '../jobs/resubmit/resubmit';
import { withoutOptions, wrappedCommand } from '../jobs/submitLine';
import type { RunContext } from '../runs/context';
import { pathWithin } from '../runs/project/paths';
import type { Dialogs } from '../shared/dialogs';
import { underHome } from '../shared/remoteFolder';
import { draftOf, lasting, type Draft } from './draft';

/** The options that a launch works out for itself. */
const LAUNCH_OPTIONS = [
  ...['array', 'job-name', 'output', 'kill-on-invalid-dep', 'dependency'],
  ...['requeue', 'open-mode', 'signal', 'mail-type', 'mail-user'],
];

/** An open workspace folder. */
export interface Folder {
  readonly uri: string;
  /** What it is on the cluster. */
  onCluster(): Promise<string>;
  /** Undefined for a file that it lacks. */
  read(path: string): Promise<string | undefined>;
}

/** For an array's task, it is the whole array. */
export async function draftOfJob<Found extends Folder>(
  context: RunContext,
  cluster: Cluster,
  given: string,
  folders: readonly Found[],
): Promise<Draft & { readonly folder: Found }> {
  const id = familyId(leaderId(given));
  const submitTime = context.history.known(cluster, given)?.submitTime ?? null;
  const { origin } = (await recordOf(context, cluster, { id, submitTime })) ?? {};
  if (!origin?.run) return draftFromSlurm(context, cluster, id, folders);

  const folder = folders.find(({ uri }) => uri === origin.folderUri);
  if (!folder) {
    throw new HpcError('bad-input', `Job ${id} came from a folder that is not open here.`, {
      nextStep: `Open ${decodeURIComponent(origin.folderUri)}, whose ${HPC_TOML} gets the run.`,
    });
  }
  const { version, path, request, projectFolder } = origin.run;
  const { versions } = context.projects;
  const bytes = await versions.read(await versions.load(version), path);
  const { text } = decode(bytes ?? Buffer.alloc(0));
  if (request.namedRun) {
    const today = (await folder.read(HPC_TOML)) ?? '';
    return { ...draftOfNamedRun(request.namedRun.name, request, text, today), folder };
  }
  const cwd = request.cwd.startsWith('~')
    ? underHome(await cluster.connect(), request.cwd)
    : request.cwd;
  return { ...draftOf({ ...request, path, text, cwd, projectFolder }), folder };
}

/** The run as it was written then, with the options that a resubmit may have changed. */
function draftOfNamedRun(
  name: string,
  { sbatchArgs }: Run['request'],
  then: string,
  today: string,
): Draft {
  const [before, now] = [layersOf(examine(then).file), layersOf(examine(today).file)];
  const run = before.runs.find((one) => one.name === name);
  if (!run) {
    throw new HpcError('bad-input', `The job's ${HPC_TOML} can't be read any more.`, {
      nextStep: 'Use Restore Code to a Folder, and copy the run from there.',
    });
  }
  const written = new Set(
    run.layers.flatMap(({ settings }) => sbatchEntries(sbatchWords(settings.sbatch ?? []))),
  );
  const changed = sbatchWords(
    sbatchEntries(lasting(withoutOptions(sbatchArgs, LAUNCH_OPTIONS))).filter(
      (option) => !written.has(option),
    ),
  );
  const replaced = optionNames(changed).flatMap((option) => [option, ...rivalsOf(option)]);
  const kept = withoutOptions(sbatchWords(run.entry.sbatch ?? []), replaced);
  const sbatch = sbatchEntries([...kept, ...changed]);
  const asText = ({ shared }: typeof now): string =>
    JSON.stringify(shared, (_, value: unknown) =>
      typeof value === 'bigint' ? String(value) : value,
    );
  return {
    name,
    entry: { ...run.entry, sbatch: sbatch[0] ? sbatch : undefined },
    hasDefaults: true,
    notes:
      asText(before) === asText(now)
        ? []
        : ['[defaults] or [clusters] have changed since that job.'],
  };
}

async function draftFromSlurm<Found extends Folder>(
  context: RunContext,
  cluster: Cluster,
  id: string,
  folders: readonly Found[],
): Promise<Draft & { readonly folder: Found }> {
  const [first] = folders;
  if (!first) {
    throw new HpcError('bad-input', `A run is saved in a folder's ${HPC_TOML}, and none is open.`, {
      nextStep: "Open the project's folder.",
    });
  }
  const plan = await planResubmit(context, cluster, id, 'all');
  const { content: text, cwd, sbatchArgs } = plan;
  const chdir = optionValue([...directiveWords(text), ...sbatchArgs], 'chdir');
  const workDir = posix.resolve(cwd, chdir ?? '.');
  const tops = await Promise.all(folders.map((folder) => folder.onCluster()));
  const index = Math.max(
    0,
    tops.findIndex((top) => pathWithin(top, workDir) !== undefined),
  );
  const [folder = first, projectFolder = '/'] = [folders[index], tops[index]];

  const remote = posix.resolve(cwd, plan.script);
  const inProject = pathWithin(projectFolder, remote);
  const isOurs = inProject && (await folder.read(inProject))?.replaceAll('\r\n', '\n') === text;
  const wrap = wrappedCommand(text);
  const draft = draftOf({
    ...{ sbatchArgs, args: plan.args, cwd, text, projectFolder, wrap },
    path: isOurs ? inProject : remote,
    isGone: !isOurs && plan.isRestored,
  });
  const notes = [
    ...draft.notes,
    ...plan.differences.flatMap((one) => (one.isAboutCode ? [] : one.text)),
    ...plan.cautions,
    ...(plan.variables ? ["It gets the variables of a new login, not your terminal's."] : []),
  ];
  return { ...draft, notes, folder };
}

export function askForName(dialogs: Dialogs, { name }: Draft, text: string): Promise<string> {
  const taken = runsIn(text).map((run) => run.name);
  const stem =
    name
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+|-+$/g, '')
      .slice(0, 60) || 'job';
  let value = stem;
  for (let count = 2; taken.includes(value); count++) value = `${stem}-${count}`;
  const question = { title: 'Save as a Run', prompt: `Its name in ${HPC_TOML}`, value };
  return dialogs.askText(question, (answer) => {
    if (taken.includes(answer)) return `${HPC_TOML} has a run of this name.`;
    if (!RUN_NAME.test(answer)) return 'Use up to 64 letters, digits, dots and hyphens.';
    const [fault] = examine(`runs."${answer}".command = "true"`).findings;
    return fault?.message;
  });
}

/** What to add to the end of hpc.toml, and what the user should know about it. */
export function additionTo(
  text: string,
  { config, site }: Pick<Cluster, 'config' | 'site'>,
  name: string,
  { entry, notes, hasDefaults, options = [] }: Draft,
): { added: string; notes: readonly string[] } {
  if (hasDefaults) return { added: entryText(text, name, entry), notes };
  const { shared } = layersOf(examine(text).file);
  const inherited = layersOn(shared, namesOfCluster(config, site)).map((layer) => layer.settings);
  const environment = withoutInherited(entry.environment, inherited);
  const extras = extrasOf(options, inherited);
  return {
    added: entryText(text, name, { ...entry, environment }),
    notes: extras[0]
      ? [...notes, `From the file's other tables it also gets: ${extras.join(', ')}.`]
      : notes,
  };
}

/** The job had no other environment than its own. */
function withoutInherited(
  own: Environment | undefined,
  inherited: readonly Settings[],
): Environment | undefined {
  const hasPlace = ({ conda, venv, uv, container }: Environment = {}): boolean =>
    [conda, venv, uv, container].some(Boolean);
  const others = inherited.map(({ environment }) => environment);
  const environment = {
    ...(others.some((one) => one?.modules?.[0]) && { modules: [] }),
    // Any key of the four takes the place of the others.
    ...(others.some((one) => hasPlace(one)) && !hasPlace(own) && { uv: false }),
    ...own,
  };
  return Object.keys(environment).length > 0 ? environment : undefined;
}

/** What a run can't take back. */
function extrasOf(options: readonly string[], inherited: readonly Settings[]): string[] {
  const own = options.flatMap((name) => [name, ...rivalsOf(name)]);
  const extras = inherited.flatMap((settings) => [
    ...sbatchEntries(withoutOptions(sbatchWords(settings.sbatch ?? []), own)),
    ...Object.keys(settings).filter((key) => key !== 'sbatch' && key !== 'environment'),
  ]);
  return [...new Set(extras)];
}
