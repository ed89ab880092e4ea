// How a bundle takes in the remote scripts and site profiles that the source imports.
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';

export const assets = {
  name: 'assets',
  setup({ onLoad }) {
    onLoad({ filter: /\.(sh|py)$/ }, async ({ path }) => ({
      contents: await readFile(path),
      loader: 'text',
    }));
    onLoad({ filter: /\.yaml$/ }, async ({ path }) => ({
      contents: JSON.stringify(parse(await readFile(path, 'utf8'))),
      loader: 'json',
    }));
  },
};
