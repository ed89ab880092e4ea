import { build } from 'esbuild';
import { assets } from './esbuild.assets.mjs';

const isDevelopment = process.argv.includes('--development');

/** Each is a file of its own, which activation need not even parse. */
const libraries = [
  'picomatch',
  'proper-lockfile',
  'ssh2',
  'tar-stream',
  'tinyglobby',
  'toml-eslint-parser',
  'which',
  'yaml',
];

const common = {
  absWorkingDir: import.meta.dirname,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  minify: !isDevelopment,
  sourcemap: isDevelopment,
  logLevel: 'warning',
};

const startOnDemand = {
  name: 'start-on-demand',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/ui\/start$/ }, () => ({ path: './start.js', external: true }));
  },
};

await Promise.all([
  build({
    ...common,
    entryPoints: {
      extension: 'src/extension.ts',
      start: 'src/ui/start.ts',
      askpass: 'src/ssh/openssh/askpassClient.ts',
      'hpc-lint': 'src/cli/main.ts',
    },
    alias: Object.fromEntries(libraries.map((name) => [name, `./lib/${name}.js`])),
    external: ['vscode', './lib/*'],
    supported: { 'dynamic-import': false },
    plugins: [startOnDemand, assets],
  }),
  build({
    ...common,
    entryPoints: Object.fromEntries(libraries.map((name) => [`lib/${name}`, name])),
    // ssh2 does without its two native add-ons.
    external: ['cpu-features', '*.node'],
    // A library hands it to createRequire, and a CommonJS bundle has no import.meta.
    define: { 'import.meta.url': '__filename' },
  }),
]);
