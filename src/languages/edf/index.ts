import type { Hover, Language, OutlineItem } from '../language';
import { between, touches } from '../spans';
import { isNear } from '../spelling';
import { check } from './check';
import { remotePaths } from './checkCluster';
import { complete, remoteFolderAt } from './complete';
import { KEYS, specOf } from './keys';
import { scanEdf } from './scan';

const PICTURE = /\.(png|jpe?g|gif|svg|webp|ico)["']/i;

/** Other tools have an `image` key too, but among many keys that an EDF lacks. */
function recognises(path: string, text: string): boolean {
  if (/(\.edf|(^|\/)\.edf\/.*)\.toml$/i.test(path)) return true;
  if (!/\.toml$/i.test(path)) return false;
  const lines = scanEdf(text.replace(/\r(?!\n)/g, '\n'));
  if (lines.some(({ name }) => name?.startsWith('annotations.com.hooks.'))) return true;
  const topLevel = lines.filter(({ table, key }) => table === '' && key);
  const isAnchored = topLevel.some(
    ({ name = '', value }) =>
      /^(image|base_environment|mounts)$/.test(name) && !PICTURE.test(value?.text ?? ''),
  );
  if (!isAnchored) return false;
  const roots = new Set(lines.map(({ name, table }) => (name ?? table).split('.')[0] ?? ''));
  roots.delete('');
  const known = [...roots].filter((root) => isNear(root, KEYS.keys()));
  return known.length * 2 >= roots.size;
}

function hover(text: string, offset: number): Hover | undefined {
  const here = scanEdf(text).find(({ line }) => touches(line, offset));
  const span = here?.header ?? here?.key;
  const name = here?.name ?? here?.table ?? '';
  const spec = specOf(name);
  if (!span || !spec || !touches(span, offset)) return undefined;
  const choices = Object.entries(spec.choices ?? {}).map(
    ([value, meaning]) => `"${value}": ${meaning}.`,
  );
  return { span, title: name.replace(/^\w+\./, ''), paragraphs: [spec.description, ...choices] };
}

function outline(text: string): OutlineItem[] {
  const top: OutlineItem[] = [];
  const tables: { header: OutlineItem; children: OutlineItem[] }[] = [];
  for (const { line, header, key, value } of scanEdf(text)) {
    if (header)
      tables.push({ header: { name: header.text, detail: '', span: line }, children: [] });
    const siblings = tables.at(-1)?.children ?? top;
    if (key) siblings.push({ name: key.text, detail: value?.text ?? '', span: line });
  }
  return top.concat(
    tables.map(({ header, children }) => ({
      ...header,
      span: between(header.span, (children.at(-1) ?? header).span),
      children,
    })),
  );
}

export const edf: Language = {
  id: 'edf',
  recognises,
  check,
  complete,
  hover,
  outline,
  remotePaths,
  remoteFolderAt,
};
