// Asking which tokens a job gets, and for new ones.
import { answered, type Dialogs } from '../shared/dialogs';
import type { Step } from '../shared/steps';
import {
  deleteToken,
  isConnected,
  REGISTRY_NAME,
  VARIABLE_NAME,
  type TokenContext,
  type TokenLabel,
  type Tokens,
} from './tokens';

const TITLE = 'Tokens';
const ADD = { label: 'Add a Token…', group: '', value: undefined };
const WELL_KNOWN = { HF_TOKEN: 'Hugging Face', WANDB_API_KEY: 'Weights & Biases' };

/** The names of the tokens that something should get. */
export async function pickTokens(
  tokens: Tokens,
  dialogs: Dialogs,
  title: string,
  picked: readonly string[] = [],
  step?: Step,
): Promise<string[]> {
  const choices = (await tokens.list()).map((token) => ({
    label: token.name,
    description: describe(token),
    detail: token.user && 'Apptainer offers it to every registry that the job pulls from.',
    isTicked: picked.includes(token.name),
    value: token.name,
  }));
  if (choices.length === 0) return [await addToken(tokens, dialogs)];
  const all = [...choices, { ...ADD, description: 'select it, and you are asked next' }];
  const chosen = await dialogs.chooseAny(title, 'Which tokens does it get?', all, step);
  const names = chosen.filter((name) => name !== undefined);
  if (chosen.includes(undefined)) names.push(await addToken(tokens, dialogs));
  return [...new Set(names)];
}

export async function manageTokens(context: TokenContext, dialogs: Dialogs): Promise<void> {
  const { tokens, agreedTokens } = context;
  const { choose, notify } = dialogs;
  const choices = (await tokens.list()).map((token) => ({
    label: token.name,
    description: describe(token),
    value: token,
  }));
  const token =
    choices[0] && (await choose<TokenLabel | undefined>(TITLE, 'Which token?', [...choices, ADD]));
  const takingBack = {
    label: 'Take It Back from Projects',
    description: 'their runs ask again',
    value: 'take',
  };
  const action =
    token &&
    (await choose(token.name, 'What about it?', [
      { label: 'Change Its Value…', value: 'change' },
      ...((await agreedTokens.isGiven(token.name)) ? [takingBack] : []),
      { label: 'Delete', value: 'delete' },
    ]));
  if (token && action === 'take') return agreedTokens.takeBack(token.name);
  if (token && action === 'delete') {
    await confirmDelete(context, dialogs, token.name);
    return deleteToken(context, token.name);
  }
  const name = await (token ? storeValue(tokens, dialogs, token) : addToken(tokens, dialogs));
  notify('Information', `${name} is stored. Pick it in Submit with Options, or for a preset.`);
}

function describe({ user }: TokenLabel): string | undefined {
  return user && `registry login as ${user}`;
}

function findFault(text: string): string | undefined {
  return /^\P{Cc}+$/u.test(text) ? undefined : 'This needs an answer, on one line.';
}

async function addToken(tokens: Tokens, dialogs: Dialogs): Promise<string> {
  type Ask = (dialogs: Dialogs) => TokenLabel | Promise<TokenLabel>;
  const askForLabel = await dialogs.choose<Ask>(TITLE, 'What kind of token?', [
    ...Object.entries(WELL_KNOWN).map(([name, description]) => ({
      label: name,
      description,
      value: () => ({ name }),
    })),
    { label: 'Another Variable…', value: askForVariable },
    { label: 'Registry Login…', description: 'for pulling images', value: askForRegistry },
  ]);
  return storeValue(tokens, dialogs, await askForLabel(dialogs));
}

async function askForVariable({ askText }: Dialogs): Promise<TokenLabel> {
  const name = await askText({ title: TITLE, prompt: "The variable's name" }, (typed) =>
    VARIABLE_NAME.test(typed) ? undefined : 'Use letters, digits and underscores.',
  );
  return { name };
}

/** People paste an address or an image. In `library/ubuntu`, the first part is no host. */
export function registryIn(text: string): string {
  return text
    .trim()
    .replace(/^\w+:\/\//, '')
    .replace(/^([^/#]*[.:][^/#]*)[/#].*/, '$1');
}

async function askForRegistry({ askText }: Dialogs): Promise<TokenLabel> {
  const answer = await askText({ title: TITLE, prompt: "The registry's host" }, (typed) =>
    REGISTRY_NAME.test(registryIn(typed)) ? undefined : 'Type a host name, such as ghcr.io.',
  );
  const name = registryIn(answer);
  const value = name === 'nvcr.io' ? '$oauthtoken' : undefined;
  const prompt = `Your user name at ${name}`;
  return { name, user: await askText({ title: TITLE, prompt, value }, findFault) };
}

async function storeValue(
  tokens: Tokens,
  { askText }: Dialogs,
  token: TokenLabel,
): Promise<string> {
  const prompt = `The ${token.user ? 'password or token for' : 'value of'} ${token.name}`;
  const value = await askText({ title: TITLE, prompt, password: true }, findFault);
  await tokens.set({ ...token, value });
  return token.name;
}

function confirmDelete(
  { clusters }: TokenContext,
  { confirm }: Dialogs,
  name: string,
): Promise<string> {
  const offline = clusters.all.filter((cluster) => !isConnected(cluster));
  const detail = [
    'It is also taken off each connected cluster, so jobs that have not started will lack it.',
    ...offline.map(
      ({ config, site }) =>
        `${config.name} is not connected, and keeps any copy in ${site.slurm.jobFolder ?? '~'}/hpc-workbench/tokens.`,
    ),
  ];
  return answered(confirm(`Delete the token ${name}?`, detail.join('\n'), 'Delete'));
}
