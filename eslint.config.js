import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { rules } from './scripts/eslint-layers.js';

const PRODUCT = ['{src,bench}/**/*.{ts,tsx}'];
const TESTS = ['**/*.{test,spec}.{ts,tsx}', '**/testing.ts', '**/testing/**', 'e2e/**'];

const restricted = (names, message) => names.map((name) => ({ name, message }));
const NODE_GLOBALS = restricted(
  ['process', 'Buffer', 'require', '__dirname', 'setImmediate', 'global'],
  'Only src/cli may depend on Node.',
);
const BROWSER_GLOBALS = restricted(
  ['window', 'document', 'navigator', 'location', 'self', 'localStorage', 'sessionStorage', 'indexedDB', 'caches'],
  'This code also runs on Node. Have the caller hand it what it needs.',
);

export default defineConfig(
  globalIgnores([
    'dist',
    'runs',
    'public',
    '.cache',
    '.venv',
    'test-results',
    'playwright-report',
    'src/cpu/compiled.ts',
  ]),
  js.configs.recommended,
  {
    files: ['**/*.js'],
    languageOptions: { globals: { Buffer: 'readonly', process: 'readonly', console: 'readonly' } },
  },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommended],
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: [...PRODUCT, 'scripts/**/*.ts'],
    ignores: TESTS,
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: PRODUCT,
    ignores: TESTS,
    plugins: { studio: { rules } },
    rules: {
      'studio/import-direction': 'error',
      'studio/method-in-its-folder': 'error',
      'no-restricted-globals': ['error', ...NODE_GLOBALS, ...BROWSER_GLOBALS],
    },
  },
  {
    files: ['src/{ui,workers,storage}/**'],
    ignores: TESTS,
    rules: { 'no-restricted-globals': ['error', ...NODE_GLOBALS] },
  },
  { files: ['src/cli/**'], ignores: TESTS, rules: { 'no-restricted-globals': ['error', ...BROWSER_GLOBALS] } },
  // In AssemblyScript a cast converts between kinds of number, which TypeScript takes for one.
  { files: ['src/cpu/kernels/**'], rules: { '@typescript-eslint/no-unnecessary-type-assertion': 'off' } },
  { files: ['src/ui/**/*.{ts,tsx}'], extends: [reactHooks.configs.flat.recommended] },
);
