import type { Step } from '../../shared/steps';
import { askText, choose, chooseAny } from '../../shared/vscode/ask';
import type { Services } from '../../shared/vscode/command';
import { answered, confirm, notify } from '../../shared/vscode/messages';
import type { Workbench } from '../../workbench';
import { REGISTRY_NAME, VARIABLE_NAME, type TokenLabel } from '../tokens';

const TITLE = 'Tokens';
const ADD = { label: 'Add a Token…', group: '', value: undefined };
const WELL_KNOWN = { HF_TOKEN: 'Hugging Face', WANDB_API_KEY: 'Weights & Biases' };

function describe({ user }: TokenLabel): string | undefined {
  return user && `registry login as ${user}`;
}

function findFault(text: string): string | undefined {
  return /^\P{Cc}+$/u.test(text) ? undefined : 'This needs an answer, on one line.';
}

async function askForValue({ tokens }: Workbench, token: TokenLabel): Promise<string> {
  const prompt = `The ${token.user ? 'password or token for' : 'value of'} ${token.name}`;
  const value = await askText({ title: TITLE, prompt, password: true }, findFault);
  await tokens.set({ ...token, value });
  return token.name;
}

async function askForVariable(): Promise<TokenLabel> {
  const name = await askText({ title: TITLE, prompt: "The variable's name" }, (typed) =>
    VARIABLE_NAME.test(typed) ? undefined : 'Use letters, digits and underscores.',
  );
  return { name };
}

async function askForRegistry(): Promise<TokenLabel> {
  const name = await askText({ title: TITLE, prompt: "The registry's host" }, (typed) =>
    REGISTRY_NAME.test(typed) ? undefined : 'Type a host name, such as ghcr.io.',
  );
  const value = name === 'nvcr.io' ? '$oauthtoken' : undefined;
  const prompt = `Your user name at ${name}`;
  return { name, user: await askText({ title: TITLE, prompt, value }, findFault) };
}

async function addToken(workbench: Workbench): Promise<string> {
  const label = await choose<() => TokenLabel | Promise<TokenLabel>>(TITLE, 'What kind of token?', [
    ...Object.entries(WELL_KNOWN).map(([name, description]) => ({
      label: name,
      description,
      value: () => ({ name }),
    })),
    { label: 'Another Variable…', value: askForVariable },
    { label: 'Registry Login…', description: 'for pulling images', value: askForRegistry },
  ]);
  return askForValue(workbench, await label());
}

/** The names of the tokens that something should get. */
export async function pickTokens(
  workbench: Workbench,
  title: string,
  picked: readonly string[] = [],
  step?: Step,
): Promise<string[]> {
  const choices = (await workbench.tokens.list()).map((token) => ({
    label: token.name,
    description: describe(token),
    detail: token.user && 'Apptainer offers it to every registry that the job pulls from.',
    isTicked: picked.includes(token.name),
    value: token.name,
  }));
  if (choices.length === 0) return [await addToken(workbench)];
  const add = { ...ADD, description: 'tick it, and you are asked next' };
  const chosen = await chooseAny(title, 'Which tokens does it get?', [...choices, add], step);
  const names = chosen.filter((name) => name !== undefined);
  return chosen.includes(undefined) ? [...new Set([...names, await addToken(workbench)])] : names;
}

async function deleteToken(workbench: Workbench, name: string): Promise<void> {
  const { all } = workbench.clusters;
  const online = all.filter(({ connection }) => connection.state.status === 'connected');
  const offline = all.filter((cluster) => !online.includes(cluster));
  const detail = [
    'It is also taken off each connected cluster, so jobs that have not started will lack it.',
    ...offline.map(
      ({ config }) =>
        `${config.name} is not connected, and keeps any copy in ~/hpc-workbench/tokens.`,
    ),
  ];
  await answered(confirm(`Delete the token ${name}?`, detail.join('\n'), 'Delete'));
  await Promise.all(online.map((cluster) => workbench.tokens.withdraw(cluster, name)));
  await workbench.tokens.remove(name);
}

export async function manageTokens({ workbench }: Services): Promise<void> {
  const choices = (await workbench.tokens.list()).map((token) => ({
    label: token.name,
    description: describe(token),
    value: token,
  }));
  const token =
    choices[0] && (await choose<TokenLabel | undefined>(TITLE, 'Which token?', [...choices, ADD]));
  const isDeleted =
    token &&
    (await choose(token.name, 'What about it?', [
      { label: 'Change Its Value…', value: false },
      { label: 'Delete', value: true },
    ]));
  if (isDeleted) return deleteToken(workbench, token.name);
  const name = await (token ? askForValue(workbench, token) : addToken(workbench));
  notify('Information', `${name} is stored. Pick it in Submit with Options, or for a preset.`);
}
