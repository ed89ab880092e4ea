// All that an agent is told passes through here: as JSON, bounded, and without secrets.
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { toHpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import type { Mask } from '../../features/agents/mask';
import type { Action } from '../../base/nextStep';

/** A page of a file is the one long text. */
export const MAX_PAGE_BYTES = 32_000;
const MAX_TEXT_LENGTH = 2000;
const MAX_ITEMS = 100;

/** Control characters, and those that hide or reorder text. Tabs and line ends stay. */
const UNSEEN = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

const LOG_IN = 'Ask the user to connect in the editor, or to run "hpc login" in a terminal.';

const ASK_USER: Readonly<Partial<Record<Action, string>>> = {
  addCluster: 'Ask the user to add one in the editor, or with "hpc clusters add".',
  connect: LOG_IN,
};

/** The next steps that speak of the editor. */
const REWORDED: Readonly<Record<string, string>> = {
  'You will be told once the cluster answers. Submitting it again checks first.':
    'It counts against the budget. Make the same call again, which looks for the job first.',
  'submit it from its menu': 'ask the user to submit it',
  'Try again. The HPC Workbench output has the details.': 'Try again.',
  'choose Run.': 'leave out goOn.',
};

export function isLoggedIn({ connection }: Cluster): Promise<boolean> {
  return connection.authenticator.prospects().then(
    async ({ transport }) => transport.name === 'local' || Boolean(await transport.shared?.find()),
    () => false,
  );
}

export function errorData(cause: unknown): object {
  const { kind, summary, stderr, nextStep, action } = toHpcError(cause);
  const worded = Object.entries(REWORDED).reduce(
    (text, [editors, ours]) => text.replace(editors, ours),
    nextStep,
  );
  const ofLogin = kind === 'login-needed' || kind === 'login-refused' ? LOG_IN : undefined;
  return { kind, summary, stderr, nextStep: ofLogin ?? (action && ASK_USER[action]) ?? worded };
}

export function answer(mask: Mask, data: object, isError = false): CallToolResult {
  const structuredContent = tidied(mask, data) as Record<string, unknown>;
  const content = [{ type: 'text' as const, text: JSON.stringify(structuredContent) }];
  return { content, structuredContent, ...(isError && { isError }) };
}

function tidied(mask: Mask, value: unknown, key = ''): unknown {
  if (typeof value === 'string') {
    // In this order, since a control character may stand inside a secret, and a cut may split one.
    const text = mask.text(value.replace(UNSEEN, ''));
    const most = key === 'text' ? 2 * MAX_PAGE_BYTES : MAX_TEXT_LENGTH;
    if (text.length <= most) return text;
    return `${text.slice(0, most / 2)}…${text.slice(-most / 2)}`.replace(/\p{Cs}/gu, '');
  }
  // JSON has no NaN, which a run may report.
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (Array.isArray(value)) {
    const more = value.length > MAX_ITEMS ? [`and ${value.length - MAX_ITEMS} more`] : [];
    return [...value.slice(0, MAX_ITEMS).map((item) => tidied(mask, item)), ...more];
  }
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([, one]) => one !== undefined && one !== null);
  return Object.fromEntries(
    entries.slice(0, MAX_ITEMS).map(([name, one]) => [tidied(mask, name), tidied(mask, one, name)]),
  );
}
