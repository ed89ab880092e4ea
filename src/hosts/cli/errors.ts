import { HpcError } from '../../base/errors';
import type { Action } from '../../base/nextStep';
import { quoteForShell } from '../../remote/quote';

/** A wrong command line that the parser can't know for one. */
export class UsageError extends HpcError {
  constructor(summary: string, nextStep: string) {
    super('bad-input', summary, { nextStep });
  }
}

/** How a terminal takes an error's next step. `on` names the cluster, where that is needed. */
const HOW_TO: Readonly<Partial<Record<Action, (on: string) => string>>> = {
  addCluster: () => 'Use "hpc clusters add".',
  attach: (on) => `Use "hpc attach${on}".`,
  cancel: (on) => `Use "hpc cancel${on}".`,
  connect: (on) => `Run "hpc login${on}" in a terminal, or connect in the editor.`,
  download: (on) => `Use "hpc get${on}".`,
  openShellOnNode: (on) => `Use "hpc shell${on} --new".`,
  showSpace: (on) => `See "hpc quota${on}".`,
  submitWithOptions: () => 'Give the options to "hpc submit".',
};

/** The next steps that speak of the editor's views, and what a terminal has in their place. */
export const REWORDED: Readonly<Record<string, string>> = {
  'You will be told once the cluster answers. Submitting it again checks first.':
    'Run the same command again. It looks for the job first.',
  'You will be told when it is ready. You can also cancel it from its row.':
    'Go on with "hpc attach ID", or end it with "hpc cancel ID".',
  'submit one job by hand': 'submit one job on a terminal',
  'cancel it from its row': 'use "hpc cancel"',
  'submit it from its menu': 'run it on a terminal, which asks',
  "pass code: 'current'": 'add --current',
  'use Resubmit on its row': 'run it on a terminal, which asks',
  'Try again. The HPC Workbench output has the details.': 'Try again. --verbose shows the details.',
  'Reload the window.': 'Try again.',
  'Restart the editor.': 'Try again.',
};

export function clusterOption(name: string): string {
  return ` --cluster ${/^[\w.-]+$/.test(name) ? name : quoteForShell([name])}`;
}

export function nextStepOf(error: HpcError, on: string, settingsFile?: string): string {
  const { kind, action, setting } = error;
  const nextStep = Object.entries(REWORDED).reduce(
    (text, [editors, ours]) => text.replace(editors, ours),
    error.nextStep,
  );
  if (kind === 'bad-setting' && settingsFile) return `${nextStep} Yours are in ${settingsFile}.`;
  const howTo = action ? HOW_TO[action]?.(on) : setting && `The setting is ${setting}.`;
  return kind === 'login-needed' && howTo ? howTo : [nextStep, howTo].filter(Boolean).join(' ');
}

/** The failed program's own words keep their lines. */
export function describeError(error: HpcError, nextStep: string): string {
  const said = (error.stderr ?? '').trim().split(/\r?\n/).filter(Boolean).slice(-40);
  if (said.length === 0) return `${error.summary} ${nextStep}`.trim();
  return [error.summary, ...said.map((line) => `  ${line}`), nextStep].join('\n').trim();
}
