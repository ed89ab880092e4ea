// Node and the editor word a system's error for programmers: "ENOSPC: no space left on device, write".
import { getSystemErrorMap } from 'node:util';

const EDITOR_PREFIX = /\b\w+ \(FileSystemError\): (?:Error: )?/g;
const OF_FILE = /\bE[A-Z]+: ([a-z/ -]+), [a-z]+(?: '(.*?)'(?: -> '.*')?(?=$|\)))?/gm;
const OF_CALL =
  /\b(?:spawn (.+)|connect|read|write|listen|getaddrinfo) (E[A-Z_]+)\b(?:: [a-z ]+[a-z])?(?: (\S+))?/g;

function meaningOf(code: string): string | undefined {
  if (code === 'ENOTFOUND') return 'no such host';
  return [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1];
}

function worded(subject: string | undefined, meaning: string): string {
  const words = meaning.charAt(0).toUpperCase() + meaning.slice(1);
  return subject ? `${subject}: ${words}` : words;
}

/** As a terminal's programs would put it: "/data/a: No space left on device". */
export function inSystemWords(message: string): string {
  return message
    .replace(EDITOR_PREFIX, '')
    .replace(OF_FILE, (_, meaning: string, path?: string) => worded(path, meaning))
    .replace(OF_CALL, (whole, program: string | undefined, code: string, address?: string) => {
      const meaning = meaningOf(code);
      return meaning ? worded(program ?? address, meaning) : whole;
    });
}
