import { build } from 'esbuild';

const isDevelopment = process.argv.includes('--development');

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

await Promise.all([
  build({
    ...common,
    entryPoints: {
      extension: 'src/extension.ts',
      askpass: 'src/ssh/openssh/askpassClient.ts',
      'hpc-lint': 'src/cli/main.ts',
    },
    // ssh2 is a file of its own, which activation need not even parse.
    alias: { ssh2: './ssh2.js' },
    external: ['vscode', './ssh2.js'],
    supported: { 'dynamic-import': false },
    loader: { '.sh': 'text', '.yaml': 'text' },
    // A dependency hands it to createRequire, and a CommonJS bundle has no import.meta.
    define: { 'import.meta.url': '__filename' },
    keepNames: true,
  }),
  // It does without its two native add-ons.
  build({ ...common, entryPoints: { ssh2: 'ssh2' }, external: ['cpu-features', '*.node'] }),
]);
