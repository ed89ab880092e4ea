// A rule against circles of imports. The usual plugin passes over those of types.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import typescript from 'typescript';

const known = new Map();

function importsOf(file) {
  if (!known.has(file)) {
    const targets = typescript
      .preProcessFile(readFileSync(file, 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => resolve(dirname(file), fileName))
      .flatMap((path) => [`${path}.ts`, resolve(path, 'index.ts')].find(existsSync) ?? []);
    known.set(file, targets);
  }
  return known.get(file);
}

/** The shortest way from a file back to itself. */
function findCircle(start) {
  const ways = new Map([[start, [start]]]);
  for (const [file, way] of ways) {
    for (const next of importsOf(file)) {
      if (next === start) return [...way, start];
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
}

export const noCircle = {
  create: (context) => ({
    Program(node) {
      const circle = findCircle(context.filename)?.map((file) => basename(file));
      if (circle)
        context.report({ node, message: `Imports go in a circle: ${circle.join(' > ')}` });
    },
  }),
};
