import { parseGpus } from '../../slurm/gpus';
import { edit, info, replaceWith, warning, type Finding } from '../findings';
import { checkPlaceholders } from '../placeholders';
import { programName, type ShellCommand } from '../shell';
import { at, matchesIn, type Fragment } from '../spans';
import { gpuRequests } from './request';
import { optionSpan, type Script } from './script';

/** A container's start, from `apptainer exec` or `docker run` on. */
interface Launch {
  readonly isDocker: boolean;
  readonly verb: Fragment;
  readonly args: readonly Fragment[];
}

const RUNTIME = /(^|\/)(apptainer|singularity|docker)$/;
const IMAGE = /\.(sif|simg|img|sqsh|squashfs)["']?$|^["']?(docker|library|oras|shub):\/\//;
/** Apptainer's options whose value may be a word of its own. */
const TAKES_VALUE =
  /^(-[BHoSW]|--(app|bind|cwd|env|env-file|home|hostname|mount|no-mount|overlay|pwd|scratch|workdir))$/;
const PASSES_GPUS = /^--(nv|nvccli|rocm|gpus|runtime|device|privileged)(=|$)/;
/** Variables can pass GPUs in, and AMD's devices are visible with no option at all. */
const NEEDS_NO_OPTION =
  /(APPTAINER|SINGULARITY)_(NV|ROCM)|rocm|ROCR_|HIP_VISIBLE|\bmi\d{3}|lumi\b|\b(standard|small|dev)-g\b/i;

interface Check {
  /** A word of each command that it has anything to say of holds this. */
  readonly telltale: RegExp;
  readonly check: (script: Script, commands: readonly ShellCommand[]) => Finding[];
}

const CHECKS: readonly Check[] = [
  { telltale: /apptainer|singularity|docker/, check: checkLaunches },
  { telltale: /--environment/, check: checkEnvironment },
  { telltale: /WORKING_DIR/, check: checkWorkingDir },
  { telltale: /\/\[/, check: (_script, commands) => checkPaths(commands) },
];
const ANY_TELLTALE = new RegExp(CHECKS.map(({ telltale }) => telltale.source).join('|'));

/** A long script's other commands need not be kept. */
export function isWorthChecking({ words }: ShellCommand): boolean {
  return words.some(({ text }) => ANY_TELLTALE.test(text));
}

/** Mistakes in a script's commands that only its directives reveal. */
export function checkCommands(script: Script, commands: readonly ShellCommand[]): Finding[] {
  return CHECKS.flatMap(({ check }) => check(script, commands));
}

function checkLaunches(script: Script, commands: readonly ShellCommand[]): Finding[] {
  const launches = commands.flatMap(({ words }) => launchIn(words) ?? []);
  return [...launches.flatMap(checkNvPlace), ...checkGpusPassed(script, launches)];
}

function launchIn(words: readonly Fragment[]): Launch | undefined {
  const index = words.findIndex(({ text }) => RUNTIME.test(text));
  if (index < 0 || /^(echo|printf)$/.test(words[0]?.text ?? '')) return undefined;
  const rest = words.slice(index + 1);
  const verbIndex = rest.findIndex(({ text }) => !text.startsWith('-') && text !== 'instance');
  const verb = rest[verbIndex];
  const isDocker = programName(words[index]) === 'docker';
  if (!verb || !(isDocker ? /^run$/ : /^(exec|run|shell|start)$/).test(verb.text)) return undefined;
  return { isDocker, verb, args: rest.slice(verbIndex + 1) };
}

function imageIndex(args: readonly Fragment[]): number {
  return args.findIndex(
    ({ text }, index) => !text.startsWith('-') && !TAKES_VALUE.test(args[index - 1]?.text ?? ''),
  );
}

function checkNvPlace({ isDocker, verb, args }: Launch): Finding[] {
  const image = imageIndex(args);
  const flag = args.findIndex(({ text }) => text === '--nv' || text === '--rocm');
  const [name, before, misplaced] = [args[image], args[flag - 1], args[flag]];
  if (isDocker || !name || !before || !misplaced || flag < image) return [];
  // A variable or a word that we misjudged may hold options, with the image still to come.
  const laterImage = args.slice(flag).some(({ text }) => IMAGE.test(text));
  const isCertain =
    IMAGE.test(name.text) || (/sif|image|img|container/i.test(name.text) && !laterImage);
  if (!isCertain) return [];
  const message = `After the image's name, ${misplaced.text} goes to the command inside, and the container gets no GPU. Put it before the image.`;
  const edits = [
    edit(at(verb.end), ` ${misplaced.text}`),
    edit({ start: before.end, end: misplaced.end }, ''),
  ];
  return [
    warning('misplaced-nv', misplaced, message, { title: 'Move it before the image', edits }),
  ];
}

function checkGpusPassed({ text, components }: Script, launches: readonly Launch[]): Finding[] {
  const requests = components.flatMap(gpuRequests);
  const wantsGpus = requests.some(({ gres }) => parseGpus(gres).some(({ count }) => count > 0));
  // One container with GPUs shows that the user knows how, and the others may need none.
  if (!wantsGpus || launches.some(mayPassGpus) || NEEDS_NO_OPTION.test(text)) return [];
  return launches.map(({ isDocker, verb }) => {
    const option = isDocker ? '--gpus "\\"device=$CUDA_VISIBLE_DEVICES\\""' : '--nv';
    const message = `The job asks for GPUs, but NVIDIA's can't be used in this container without ${isDocker ? '--gpus' : '--nv'}.`;
    const fix = replaceWith(at(verb.end), ` ${option}`, 'Pass the GPUs to the container');
    return warning('gpu-not-passed', verb, message, fix);
  });
}

function mayPassGpus({ args }: Launch): boolean {
  const first = args[imageIndex(args)]?.text ?? '';
  const mayHoldOptions = /^"?\$.*(opt|arg|flag|nv|gpu|param|@)/i.test(first) && !IMAGE.test(first);
  const joinsInstance = first.includes('instance://');
  return mayHoldOptions || joinsInstance || args.some(({ text }) => PASSES_GPUS.test(text));
}

function checkEnvironment(
  { components: [first] }: Script,
  commands: readonly ShellCommand[],
): Finding[] {
  const directive = first.final.get('environment');
  if (!directive) return [];
  const nested = commands
    .filter(({ words }) => words.some(({ text }) => text === 'srun'))
    .flatMap(({ words }) => words.filter(({ text }) => /^--environment(=|$)/.test(text)));
  if (nested.length > 0) {
    const message = 'The script is in a container already, so this fails. Remove the directive.';
    return nested.map((word) => warning('nested-container', word, message));
  }
  const message =
    'As a directive this is experimental, and Slurm commands may be missing in the container. CSCS advises it on each srun.';
  return [info('environment-directive', optionSpan(directive), message)];
}

/** Guides pass this line around, though Slurm sets no such variable. */
function checkWorkingDir({ text }: Script, commands: readonly ShellCommand[]): Finding[] {
  if (!text.includes('WORKING_DIR') || /\bWORKING_DIR:?=/.test(text)) return [];
  const message = 'Slurm sets no WORKING_DIR. The folder that you submit from is SLURM_SUBMIT_DIR.';
  return commands
    .flatMap(({ words: [name, folder] }) => (name?.text === 'cd' && folder ? folder : []))
    .flatMap((folder) => matchesIn(folder, /(?<=\$\{?)WORKING_DIR\b(?!:)/g))
    .map((name) =>
      warning('undefined-variable', name, message, replaceWith(name, 'SLURM_SUBMIT_DIR')),
    );
}

/** To the shell, brackets are a pattern. But no pattern spells out words, as /[your_folder] does. */
function checkPaths(commands: readonly ShellCommand[]): Finding[] {
  return commands
    .flatMap(({ words }) => words)
    .flatMap((word) => matchesIn(word, /(?<=\/)\[[a-z]{3,}([_.][a-z]{2,})+\]/gi))
    .flatMap(checkPlaceholders);
}
