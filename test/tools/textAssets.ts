import { readFileSync } from 'node:fs';

// Does for tests what esbuild's text loader does for the bundle.
for (const extension of ['.sh', '.yaml']) {
  require.extensions[extension] = (module, file) => {
    module.exports = readFileSync(file, 'utf8');
  };
}
