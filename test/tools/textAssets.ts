import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

// Does for tests what esbuild.assets.mjs does for the bundle.
require.extensions['.sh'] = require.extensions['.py'] = (module, file) => {
  module.exports = readFileSync(file, 'utf8');
};
require.extensions['.yaml'] = (module, file) => {
  module.exports = parse(readFileSync(file, 'utf8'));
};
