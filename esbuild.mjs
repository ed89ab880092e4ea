import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import { assets } from './esbuild.assets.mjs';

const isDevelopment = process.argv.includes('--development');

/** Each is a file of its own, which activation need not even parse. */
const libraries = [
  '@clack/prompts',
  'picomatch',
  'proper-lockfile',
  'ssh2',
  'tar-stream',
  'tinyglobby',
  'toml-eslint-parser',
  'which',
  'yaml',
];

const fileOf = (library) => `lib/${library.replace(/^@(.*)\//, '$1-')}`;

const common = {
  absWorkingDir: import.meta.dirname,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  minify: !isDevelopment,
  sourcemap: isDevelopment,
  logLevel: 'warning',
  metafile: true,
};

const startOnDemand = {
  name: 'start-on-demand',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/start$/ }, ({ kind }) =>
      kind === 'dynamic-import' || kind === 'require-call'
        ? { path: './start.js', external: true }
        : undefined,
    );
  },
};

/** The parts of the MCP SDK that we use make one such file between them. */
const mcpSdk = { from: 'src/hosts/mcp/sdk.ts', to: 'lib/mcp-sdk' };
const mcpSdkApart = {
  name: 'mcp-sdk-apart',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/sdk$/ }, () => ({ path: `./${mcpSdk.to}.js`, external: true }));
  },
};

/** The editor's bundle and the command's share the cluster's scripts, which are a fifth of each. */
const SCRIPTS = 'lib/scripts.json';
const scripts = new Map();
const scriptsApart = {
  name: 'scripts-apart',
  setup({ onLoad }) {
    onLoad({ filter: /\.(sh|py)$/ }, ({ path }) => {
      const key = relative(join(import.meta.dirname, 'src'), path).replaceAll(sep, '/');
      scripts.set(key, readFileSync(path, 'utf8'));
      const read = `require('./${SCRIPTS}')[${JSON.stringify(key)}]`;
      return { contents: `export default /* @__PURE__ */ (() => ${read})();` };
    });
  },
};

const results = await Promise.all([
  build({
    ...common,
    entryPoints: {
      extension: 'src/hosts/vscode/extension.ts',
      start: 'src/hosts/vscode/start.ts',
      'login-holder': 'src/remote/sharing/holder.ts',
      'port-keeper': 'src/features/apps/keeper/main.ts',
      hpc: 'src/hosts/cli/main.ts',
      'hpc-lint': 'src/hosts/cli/lintMain.ts',
    },
    alias: {
      ...Object.fromEntries(libraries.map((name) => [name, `./${fileOf(name)}.js`])),
      // Its default build hides its imports from a bundler.
      'jsonc-parser': 'jsonc-parser/lib/esm/main.js',
    },
    external: ['vscode', `./${SCRIPTS}`, ...libraries.map((name) => `./${fileOf(name)}.js`)],
    supported: { 'dynamic-import': false },
    plugins: [startOnDemand, mcpSdkApart, scriptsApart, assets],
  }),
  // These are copied beside our SSH config, so each must hold all that it needs.
  build({
    ...common,
    entryPoints: {
      askpass: 'src/remote/openssh/askpassClient.ts',
      'desktop-login': 'src/remote/openssh/desktopLogin.ts',
    },
    plugins: [assets],
  }),
  build({
    ...common,
    entryPoints: {
      ...Object.fromEntries(libraries.map((name) => [fileOf(name), name])),
      [mcpSdk.to]: mcpSdk.from,
    },
    // ssh2 does without its two native add-ons.
    external: ['cpu-features', '*.node'],
    // ssh2's server tells its sessions by the name of their class.
    keepNames: true,
    // A library hands it to createRequire, and a CommonJS bundle has no import.meta.
    define: { 'import.meta.url': '__filename' },
  }),
]);

const sorted = Object.fromEntries([...scripts].sort(([a], [b]) => (a < b ? -1 : 1)));
writeFileSync(join(import.meta.dirname, 'dist', SCRIPTS), JSON.stringify(sorted));

// The licences of the bundled packages ask that their text goes with each copy.
const packages = results
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
const notices = [...new Set(packages)].sort().map((name) => {
  const folder = resolve(import.meta.dirname, name);
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  const manifest = JSON.parse(read('package.json'));
  const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`==== ${manifest.name} ${manifest.version}`, ...texts.map(read)].join('\n\n');
});
writeFileSync(join(import.meta.dirname, 'dist/third-party-notices.txt'), notices.join('\n\n'));
