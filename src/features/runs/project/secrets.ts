import { concatenate } from '../../../remote/transfer/items';
import type { LocalFile } from './reader';

const NAMES = [
  /\.env\..*|[^/]*\.env|\.envrc(\..*)?|\.secrets?|secrets?\.(json|toml|ya?ml|sh|txt)/,
  /[._]netrc|\.git-credentials|\.pgpass|\.my\.cnf|\.pypirc|\.npmrc|\.Renviron|\.vault-token/,
  /id_(rsa|dsa|ecdsa|ed25519)[\w-]*|[^/]*\.(key|ppk|p12|pfx|jks|keytab)|x509up_u\d+/,
  /\.?credentials(\.(json|toml|ya?ml))?|client_secret[^/]*\.json|service[-_]account[^/]*\.json/,
  /\.s3cfg|\.boto|\.?rclone\.conf|kaggle\.json|\.cdsapirc|kubeconfig|\.?(hf|wandb)[-_](token|key)/,
  /(\.?(\w+[-_])?api[-_]?keys?(\.(txt|py|json|toml|ya?ml|sh))?)|((hf|wandb|github|access|auth|api)[-_])?token\.txt/,
  /\.docker\/config\.json|\.?huggingface\/(stored_)?tokens?/,
  /(\.ssh|\.gnupg|\.aws|\.azure|\.kube|\.secrets|\.config\/gcloud)\/.*/,
];
const SECRET = new RegExp(`(^|/)(${NAMES.map(({ source }) => source).join('|')})$`, 'i');
const TEMPLATE = /[./](example|sample|template|dist)(\.\w+)?$/i;

/** Names that a private key may have, and so may a certificate or a table of answers. */
const MAYBE_KEY = /(\.pem|key(\.json|\.txt|\.asc)?|-[\da-f]{12}\.json)$/i;
const MAX_KEY_BYTES = 16 * 1024;

export function hasSecretName(path: string): boolean {
  // An editor's backup holds the same.
  return SECRET.test(path.replace(/(~|\.(bak|orig|old))$/, '')) && !TEMPLATE.test(`/${path}`);
}

/** Whether it is worth reading to find out. */
export function mayBePrivateKey({ path, size }: LocalFile): boolean {
  return size <= MAX_KEY_BYTES && MAYBE_KEY.test(path);
}

export async function isPrivateKey(file: LocalFile): Promise<boolean> {
  // One that can't be read can't be sent either, and is reported then.
  const bytes = await concatenate(file.read(0)).catch(() => undefined);
  return /PRIVATE KEY( BLOCK)?-----/.test(bytes?.toString('latin1') ?? '');
}
