import { createHash } from 'node:crypto';

const CONTROL = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** For a label or a message: line breaks stay visible, other control characters become spaces. */
export function oneLine(text: string): string {
  if (text.search(CONTROL) < 0) return text;
  return text.replace(/\r?\n/g, '↵').replace(CONTROL, ' ');
}

/** Lower-case letters, digits and hyphens: safe as a folder name, an SSH alias and in a URI. */
export function slug(text: string, fallback: string): string {
  const words = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join('-').slice(0, 40).replace(/-$/, '') ?? fallback;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** A short name that differs whenever one of the parts does. */
export function fingerprint(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
}

/** The first few, and how many more there are. */
export function firstFew(items: readonly string[], count = 3): string[] {
  const rest = items.length - count;
  return rest > 1 ? [...items.slice(0, count), `and ${rest} more`] : [...items];
}
