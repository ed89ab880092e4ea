import { readFileSync } from 'node:fs';

// Does for tests what esbuild's text loader does for the bundle.
require.extensions['.sh'] = (module, file) => {
  module.exports = readFileSync(file, 'utf8');
};
