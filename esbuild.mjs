import { build, context } from 'esbuild';

const isDevelopment = process.argv.includes('--development');

const options = {
  absWorkingDir: import.meta.dirname,
  entryPoints: ['src/extension.ts'],
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  external: ['vscode'],
  loader: { '.sh': 'text', '.yaml': 'text' },
  // A dependency hands it to createRequire, and a CommonJS bundle has no import.meta.
  define: { 'import.meta.url': '__filename' },
  minify: !isDevelopment,
  keepNames: true,
  sourcemap: isDevelopment,
  logLevel: 'warning',
};

if (process.argv.includes('--watch')) await (await context(options)).watch();
else await build(options);
