// What logging in asks, and what is asked about keys.
import * as path from 'node:path';
import { HpcError } from '../../base/errors';
import type { Cluster } from '../../cluster/cluster';
import { listKeys } from '../../remote/keys';
import type { Prompt } from '../../remote/login';
import { findProgram, openSshFolder } from '../../remote/sshProgram';
import type { Context } from '../shared/context';
import { answered, type Dialogs } from '../shared/dialogs';
import type { KeyQuestions } from './keys';
import { aliasesOnRoute } from './loginEntries';
import { askToInclude } from './sshInclude';

export interface LoginMenu {
  /** All that the server said, with blank lines left out. */
  readonly lines: readonly { readonly text: string; readonly answer?: string }[];
  /** The last line, which asks. */
  readonly question: string;
}

/** Splits a prompt such as Duo's into its lines, and finds the numbered choices among them. */
export function parseMenu(instructions: string, prompt: string): LoginMenu {
  const lines = `${instructions}\n${prompt}`
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
  const question = lines.pop() ?? '';
  // A banner may have a numbered list too, and a number sent as a password is a failed attempt.
  const offersChoice = /\(\d+-\d+\)|option|choice/i.test(question);
  return {
    lines: lines.map((text) => ({
      text,
      answer: offersChoice ? /^(\d+)[.)] /.exec(text)?.[1] : undefined,
    })),
    question,
  };
}

/** Puts one of ssh's yes-or-no questions. Undefined refuses. */
export async function confirmPrompt(
  { confirm }: Dialogs,
  cluster: string,
  prompt: Extract<Prompt, { kind: 'host-key' | 'confirm' }>,
): Promise<'yes' | undefined> {
  if (prompt.kind === 'confirm') {
    return (await confirm(`Log in to ${cluster}?`, prompt.text, 'Yes')) && 'yes';
  }
  const detail = `You have not connected to ${prompt.host} before. Its key's fingerprint is\n\n${prompt.fingerprint}\n\nTrust it only if the site publishes the same one.`;
  return (await confirm(`Trust this host for ${cluster}?`, detail, 'Trust')) && 'yes';
}

export async function wantsNewKey({ confirm }: Dialogs, { site }: Cluster): Promise<boolean> {
  const detail = `${site.name} takes no passwords, and ssh has no key file for it. If your key is in an agent, go on without.`;
  const answer = await answered(
    confirm('Create an SSH key?', detail, 'Create Key', 'Continue Without a Key'),
  );
  return answer === 'Create Key';
}

export function keyQuestions(dialogs: Dialogs, { config }: Cluster): KeyQuestions {
  const { askText, confirm } = dialogs;
  return {
    async askPassphrase(file) {
      const box = { title: 'Create SSH Key', password: true, keepsSpaces: true };
      const prompt = `A passphrase for ${file}. Many sites require one. Empty means none.`;
      const passphrase = await askText({ ...box, prompt }, () => undefined);
      if (passphrase === '') return passphrase;
      return askText({ ...box, prompt: 'Type it again.' }, (again) =>
        again === passphrase ? undefined : 'The two differ.',
      );
    },
    async confirmInstall(file) {
      const detail = `This adds ${file}.pub to ~/.ssh/authorized_keys there.`;
      await answered(confirm(`Let this key log in to ${config.name}?`, detail, 'Install Key'));
    },
    mayInclude: askToInclude(dialogs),
  };
}

/** One of the user's keys, and the hosts on the way to the cluster that take it. */
export async function pickKey(
  context: Context,
  { choose, chooseSome }: Dialogs,
  { config }: Cluster,
): Promise<{ file: string; hosts: string[] }> {
  const title = `Choose the Key for ${config.name}`;
  const keys = await listKeys(openSshFolder());
  if (keys.length === 0) {
    throw new HpcError('local-file', `There is no key pair in ${openSshFolder()}.`, {
      nextStep: `Add "IdentityFile" and "IdentitiesOnly yes" to the host in your SSH config.`,
    });
  }
  const file = await choose(
    title,
    'ssh will offer this key in place of all those in your agent',
    keys.map((key) => ({ label: path.basename(key), value: key })),
  );
  const route = await aliasesOnRoute(context, config.host);
  const hops = route.map((alias) => ({ label: alias, isTicked: true, value: alias }));
  return { file, hosts: route[1] ? await chooseSome(title, 'Which hosts take it?', hops) : route };
}

/** For a laptop that lacks the site's program. Returns the site's page, if the user signs there. */
export async function offerSigningPage(
  { confirm }: Dialogs,
  { site }: Cluster,
  command: string,
  key: string,
): Promise<string | undefined> {
  const { keyPortal } = site.login;
  const [program = command] = command.split(' ');
  if (keyPortal === undefined || (await findProgram(program))) return undefined;
  const question = `${program} was not found on this computer.`;
  const detail = `You can have your key signed at ${keyPortal} instead. Paste it there, and save the certificate as ${key}-cert.pub.`;
  // A terminal's PATH may be longer than ours.
  const answer = await answered(
    confirm(question, detail, 'Copy Key and Open Page', 'Run It Anyway'),
  );
  return answer === 'Run It Anyway' ? undefined : keyPortal;
}
