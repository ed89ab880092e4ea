import { cited, error, info, replaceWith, warning, type Finding } from '../findings';
import { checkPlaceholders } from '../placeholders';
import { matchesIn, slice, type Fragment } from '../spans';
import { spanOf, stringsOf, type Entry } from '../toml/document';
import { checkFlags } from './checkFlags';

/** `$${A}` is the text itself, so it is matched first and then passed over. */
const DOLLAR_FORMS = /\$\$|\$\{[^{}]*\}?|\$\(|\$[A-Za-z_]\w*|`/g;
const SQUASH_FILE = /\.(sqsh|squashfs|sqfs)$/;

export function isPath(value: string): boolean {
  return /^[/.$~]/.test(value);
}

/** For any string. `isSetBeside` tells of a variable that another key of its table sets. */
export function checkText(value: Fragment, isSetBeside: (name: string) => boolean): Finding[] {
  const findings = checkPlaceholders(value);
  for (const form of matchesIn(value, DOLLAR_FORMS)) {
    const name = /^\$\{?(\w+)/.exec(form.text)?.[1];
    if (form.text === '$(' || form.text === '`') {
      const message = 'An EDF runs no commands. Export the result as a variable before srun.';
      return [...findings, warning('not-expanded', form, message)];
    } else if (form.text.startsWith('${') && !form.text.endsWith('}')) {
      findings.push(warning('bad-value', form, 'This variable has no closing brace. Add one.'));
    } else if (name !== undefined && !form.text.startsWith('${')) {
      const message = 'Only a variable in braces is documented to expand.';
      findings.push(info('not-expanded', form, message, replaceWith(form, `\${${name}}`)));
    } else if (name !== undefined && isSetBeside(name)) {
      const message = `This takes ${name} from the host, and not from [env]. Write the value out.`;
      findings.push(warning('undefined-variable', form, message));
    }
  }
  return findings;
}

export function checkTilde(path: Fragment): Finding[] {
  if (!/^~(\/|$)/.test(path.text)) return [];
  const tilde = slice(path, 0, 1);
  const message = 'An EDF doesn\'t expand "~". Write ${HOME}.';
  return [warning('not-expanded', tilde, message, replaceWith(tilde, '${HOME}'))];
}

function needsDot(code: 'bad-image' | 'bad-mount' | 'bad-value', path: Fragment): Finding {
  const message = 'A path starts with / or, from the folder where srun is called, with ./';
  return warning(code, path, message, replaceWith(path, `./${path.text}`));
}

export function checkImage(image: Fragment): Finding[] {
  const { text } = image;
  const scheme = /^(docker|podman):\/\//.exec(text)?.[0];
  if (scheme !== undefined) {
    const message = `${scheme} is for "enroot import". An EDF names the image without it.`;
    return [warning('bad-image', image, message, replaceWith(image, text.slice(scheme.length)))];
  }
  if (text.endsWith('.sif')) {
    const message = "This is Apptainer's format. Name a registry's image or a SquashFS file.";
    return [warning('bad-image', image, message)];
  }
  if (isPath(text) || /^$|[$<{[]/.test(text)) return checkTilde(image);
  if (SQUASH_FILE.test(text)) return [needsDot('bad-image', image)];
  const name = text
    .replace(/@sha256:[\da-f]+$/, '')
    .replace(/^[^@/]+@/, '')
    .replace(/^([^/#]+#|[^/.:]*[.:][^/]*\/)/, '');
  if (/^[a-z\d/._-]+(:[\w.:-]+)?$/.test(name)) return [];
  const message = `${cited(image)} is not [registry#]name[:tag]. A name has only lower-case letters, digits and / . _ -`;
  return [warning('bad-image', image, message)];
}

/** Source, destination and flags. The colon in `${A:-}` parts nothing. */
export function mountFields(mount: Fragment): Fragment[] {
  const { text } = mount;
  const fields: Fragment[] = [];
  let from = 0;
  for (let index = 0, isInBraces = false; index < text.length; index++) {
    const char = text[index];
    if (char === '{' || char === '}') isInBraces = char === '{';
    else if (char === ':' && !isInBraces) {
      fields.push(slice(mount, from, index));
      from = index + 1;
    }
  }
  fields.push(slice(mount, from));
  return fields;
}

export function checkMount(mount: Fragment): Finding[] {
  const fields = mountFields(mount);
  const form = 'Write source:destination, then any flags after one more colon.';
  if (fields.slice(0, 2).some(({ text }) => text === '')) {
    return [error('bad-mount', mount, `A path of this mount is empty. ${form}`)];
  }
  if (fields.length > 3) return [warning('bad-mount', mount, `This has too many colons. ${form}`)];
  const [source, destination, flags] = fields;
  return [
    ...(source && !/^(tmpfs|umount)$/.test(source.text) ? checkMountPath(source) : []),
    ...(destination ? checkDestination(destination) : []),
    ...(flags ? checkFlags(flags) : []),
  ];
}

function checkMountPath(path: Fragment): Finding[] {
  return /^[/.$~<{[]/.test(path.text) ? checkTilde(path) : [needsDot('bad-mount', path)];
}

function checkDestination(path: Fragment): Finding[] {
  if (/^[/.$~<{[]/.test(path.text)) return checkTilde(path);
  const message =
    'The second field is the path in the container, which starts with /. Flags go third.';
  return [warning('bad-mount', path, message)];
}

export function checkBase(base: Fragment): Finding[] {
  if (isPath(base.text) || !base.text.endsWith('.toml')) return checkTilde(base);
  const message = 'A name in the search path has no .toml, and a path starts with / or ./';
  return [warning('bad-value', base, message, replaceWith(base, base.text.slice(0, -5)))];
}

export function checkSshKey(key: Fragment): Finding[] {
  if (/^(ssh-|ecdsa-|sk-)\S+ /.test(key.text)) {
    return [warning('bad-value', key, 'This takes the path of a public key file, not the key.')];
  }
  if (!key.text.endsWith('-cert.pub')) return checkTilde(key);
  const fix = replaceWith(key, key.text.replace(/-cert\.pub$/, '.pub'));
  return [warning('bad-value', key, 'The SSH hook takes a plain key, not a certificate.', fix)];
}

/** Settings that keep a hook from working, or that it ignores. */
export function checkHooks(text: string, byName: ReadonlyMap<string, Entry>): Finding[] {
  const holding = (name: string, wanted: string): Entry | undefined => {
    const entry = byName.get(name);
    return entry?.value.type === 'TOMLValue' && String(entry.value.value) === wanted
      ? entry
      : undefined;
  };
  const hook = (name: string): Entry | undefined =>
    holding(`annotations.com.hooks.${name}.enabled`, 'true');
  const findings: Finding[] = [];

  for (const entry of holding('writable', 'false') ? [hook('ssh'), hook('nvidia_cuda_mps')] : []) {
    const message = 'This hook needs a writable container. Remove "writable = false".';
    if (entry) findings.push(warning('hook-conflict', entry.key, message));
  }
  const mounts = hook('ssh') && byName.get('mounts');
  for (const mount of mounts ? stringsOf(text, mounts) : []) {
    const [source, destination = source] = mountFields(mount);
    if (!/^(\/users(\/[^/]+)?|\$\{HOME\})\/?$/.test(destination?.text ?? '')) continue;
    const message = "This hides the SSH hook's own ~/.ssh. Mount only the folders that you need.";
    findings.push(warning('hook-conflict', mount, message));
  }
  const variant = byName.get('annotations.com.hooks.aws_ofi_nccl.variant');
  if (variant && holding('annotations.com.hooks.netstack.source', 'artifact')) {
    const message = 'The variant is ignored while the netstack source is "artifact".';
    findings.push(info('hook-conflict', variant.key, message));
  }
  const image = byName.get('image');
  const isAlpine =
    image && stringsOf(text, image).some((name) => /(^|[/#-])alpine(:|$)/.test(name.text));
  if (isAlpine && !holding('annotations.com.hooks.cxi.enabled', 'false')) {
    const message =
      'Hooks fail on Alpine. Turn com.hooks.cxi.enabled off, and set ENROOT_SLURM_HOOK to "0".';
    findings.push(info('hook-conflict', spanOf(image.value), message));
  }
  return findings;
}
