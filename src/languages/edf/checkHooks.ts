import { info, warning, type Finding } from '../findings';
import { mountFields } from './checkValues';
import { spanOf, stringsOf, type Entry } from './document';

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
