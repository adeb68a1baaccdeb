/**
 * An ESLint rule that keeps imports pointing one way:  ui -> workers' protocol,
 * workers | cli -> methods, eval -> rl -> model -> gpu.  It sees `import`, `export ... from` and `import()`.
 */
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = join(dirname(fileURLToPath(import.meta.url)), '..');
const BELOW_METHODS = ['rl', 'model', 'gpu', 'data', 'config'];
const WHOLE_CORE = [
  'evaluation',
  'export',
  'estimate',
  'diagnosis',
  'inference',
  'methods',
  'judge',
  'sandbox',
  'eval',
  'run-folder',
  ...BELOW_METHODS,
];

/** What each folder may import, besides itself and base: other folders, or single files. */
const MAY_IMPORT = {
  base: [],
  gpu: [],
  data: [],
  config: ['model/types.ts'],
  model: ['gpu'],
  rl: ['model', 'gpu', 'data', 'config'],
  eval: BELOW_METHODS,
  sandbox: ['config', 'data'],
  diagnosis: ['config'],
  estimate: ['methods', ...BELOW_METHODS],
  inference: ['run-folder', ...BELOW_METHODS],
  judge: ['inference', ...BELOW_METHODS],
  library: ['methods', 'judge'],
  methods: ['judge', 'sandbox', 'eval', 'run-folder', ...BELOW_METHODS],
  evaluation: ['methods', 'inference', 'judge', 'eval', 'run-folder', ...BELOW_METHODS],
  export: ['methods', 'inference', 'run-folder', ...BELOW_METHODS],
  'run-folder': BELOW_METHODS,
  bench: WHOLE_CORE,
  storage: ['run-folder', ...BELOW_METHODS],
  workers: ['storage', 'bench', ...WHOLE_CORE],
  cli: ['bench', ...WHOLE_CORE],
  ui: [
    'workers/protocol.ts',
    'workers/connect.ts',
    'config',
    'diagnosis',
    'evaluation/caveats.ts',
    'methods/rosa/optimum.ts',
    'methods/rosa/landscape.ts',
    'bench/report.ts',
    'bench/tables.ts',
    'sandbox/fingerprint.ts',
    'sandbox/limits.ts',
  ],
};

/** These load transformers.js lazily, for a table's text column. */
const MAY_EMBED = ['cli/tables.ts', 'workers/tables/embedder.ts'];

/** `gpu/device.ts` for src/gpu/device.ts, `bench/matmul.ts` for bench/matmul.ts. */
function placeOf(path) {
  return relative(ROOT, path)
    .replaceAll(sep, '/')
    .replace(/^src\//, '');
}

function faultOf(file, specifier, isTypeOnly) {
  const [layer] = placeOf(file).split('/');
  if (specifier === '@huggingface/transformers' && !isTypeOnly && !MAY_EMBED.includes(placeOf(file))) {
    return 'This package loads the ONNX runtime with it. Import its tokenizer and template packages instead.';
  }
  if (isBuiltin(specifier) || specifier === 'webgpu') {
    return layer === 'cli' ? undefined : `${layer} also runs in the browser, which has no ${specifier}.`;
  }
  if (!specifier.startsWith('.')) return undefined;

  const target = placeOf(resolve(dirname(file), specifier));
  if (/(^|\/)testing\.ts$/.test(target)) return `${target} is for tests only.`;
  if (!Object.hasOwn(MAY_IMPORT, layer)) return `Add ${layer} to the table in scripts/eslint-layers.js.`;
  // The page and the database compute nothing, but they name the data that they are given.
  if (target === 'package.json' || (['ui', 'storage'].includes(layer) && isTypeOnly)) return undefined;
  if (layer === 'ui' && /^workers\/[^/]+\/connect\.ts$/.test(target)) return undefined;
  const allowed = [layer, 'base', ...MAY_IMPORT[layer]];
  if (allowed.some((place) => target === place || target.startsWith(`${place}/`))) return undefined;
  return `${layer} may not import ${target}. It may import: ${allowed.join(', ')}.`;
}

export const importDirection = {
  meta: { type: 'problem', schema: [] },
  create: (context) => ({
    'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration'(node) {
      if (typeof node.source?.value !== 'string') return;
      const message = faultOf(context.filename, node.source.value, (node.importKind ?? node.exportKind) === 'type');
      if (message) context.report({ node: node.source, message });
    },
  }),
};
