import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The folders of src, highest first. Imports point down this list and never up. */
const layers = [
  'ui',
  'cli',
  'workflows',
  'cluster',
  'attach',
  'languages',
  'slurm',
  'transfer',
  'storage',
  'sites',
  'ssh',
  'base',
];

const importRules = layers.map((layer, index) => ({
  files: [`src/${layer}/**/*.ts`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        paths: layer === 'ui' ? [] : [{ name: 'vscode', message: 'Only ui/ knows the editor.' }],
        patterns: [
          {
            regex: `^(\\.\\./)+(${['extension', ...layers.slice(0, index)].join('|')})(/|$)`,
            message: 'Imports point down the layers: see docs/architecture.md.',
          },
        ],
      },
    ],
  },
}));

export default defineConfig(
  globalIgnores(['dist', 'out', '.tools']),
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error' } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
    },
  },
  importRules,
  // The editor loads these as they stand, with no build.
  {
    files: ['test/support/remoteSshStandIn/*.js', 'test/bench/probe/*.js'],
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
