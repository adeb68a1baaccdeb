/** ESLint rules that hold the shape in docs/architecture.md. They see `import`, `export ... from` and `import()`. */
import { isBuiltin } from 'node:module';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = join(dirname(fileURLToPath(import.meta.url)), '..');

/** A folder may import those before it. */
const CORE = ['base', 'gpu', 'cpu', 'model', 'data', 'config', 'tasks', 'rewards', 'rl', 'methods', 'runs', 'eval'];

const MAY_IMPORT = {
  ...Object.fromEntries(CORE.map((layer, index) => [layer, CORE.slice(0, index)])),
  bench: CORE,
  storage: CORE,
  workers: [...CORE, 'bench', 'storage'],
  cli: [...CORE, 'bench'],
  ui: [...CORE, 'bench', 'storage', 'workers'],
  'index.ts': CORE,
};

/** The page computes nothing and stores nothing. From these folders it takes types, and the means to reach a worker. */
const BEHIND_A_WORKER = /^(gpu|cpu|model|rl|storage|workers)\/(?!(.*\/)?(connect|protocol)\.ts$)/;

/** What gives each method away, and the files that may name it besides its folder, its panel and the lists. */
const METHODS = {
  rlpr: { words: /rlpr/i, alsoIn: ['cli/commands/reward-quality.ts'] },
  rosa: { words: /rosa/i, alsoIn: [] },
  'evo-pi': { words: /evo-?pi|\bevo_|principles/i, alsoIn: [] },
  'verifiable-rl': { words: /verifiable.?rl|\bvrl/i, alsoIn: ['index.ts'] },
};
const LISTS = ['methods/registry.ts', 'ui/methods/panels.ts'];

/** `gpu/device.ts` for src/gpu/device.ts, `bench/matmul.ts` for bench/matmul.ts. */
function placeOf(path) {
  return relative(ROOT, path)
    .replaceAll(sep, '/')
    .replace(/^src\//, '');
}

/** A panel keeps the code of its own worker with it. */
function layerOf(place) {
  return /^ui\/methods\/[^/]+\/worker\//.test(place) ? 'workers' : place.split('/')[0];
}

function methodAt(place) {
  return /^(?:ui\/)?methods\/([^/]+)\//.exec(place)?.[1];
}

function mayName(place, method) {
  return methodAt(place) === method || LISTS.includes(place) || (METHODS[method]?.alsoIn.includes(place) ?? false);
}

function faultOf(file, specifier, isTypeOnly) {
  const place = placeOf(file);
  const layer = layerOf(place);
  if (specifier === '@huggingface/transformers' && !isTypeOnly && !/^(cli|workers)\/host\.ts$/.test(place)) {
    return 'This package loads the ONNX runtime with it. Ask the host for it, or import its tokenizer and template packages.';
  }
  if (isBuiltin(specifier) || specifier === 'webgpu') {
    return layer === 'cli' ? undefined : `${layer} also runs in the browser, which has no ${specifier}.`;
  }
  if (!specifier.startsWith('.')) return undefined;

  const target = placeOf(resolve(dirname(file), specifier));
  if (/(^|\/)testing(\.ts$|\/)/.test(target)) return `${target} is for tests only.`;
  if (!Object.hasOwn(MAY_IMPORT, layer)) return `Add ${layer} to the table in scripts/eslint-layers.js.`;
  const owner = methodAt(target);
  if (owner && !mayName(place, owner)) return `${target} is the method's own. Go through methods/registry.ts.`;
  if (layer === 'ui' && !isTypeOnly && BEHIND_A_WORKER.test(target)) return `The page asks a worker for ${target}.`;
  const allowed = [layer, ...MAY_IMPORT[layer]];
  if (target === 'package.json' || allowed.includes(layerOf(target))) return undefined;
  return `${layer} may not import ${target}. It may import: ${allowed.join(', ')}.`;
}

export const rules = {
  'import-direction': {
    meta: { type: 'problem', schema: [] },
    create: (context) => ({
      'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration'(node) {
        if (typeof node.source?.value !== 'string') return;
        const message = faultOf(context.filename, node.source.value, (node.importKind ?? node.exportKind) === 'type');
        if (message) context.report({ node: node.source, message });
      },
    }),
  },
  'method-in-its-folder': {
    meta: { type: 'problem', schema: [] },
    create: (context) => ({
      Program() {
        const { filename, sourceCode } = context;
        for (const [method, { words }] of Object.entries(METHODS)) {
          const index = mayName(placeOf(filename), method) ? -1 : sourceCode.text.search(words);
          const message = `This names ${method}. Put it in that method's folder, or ask its Method or its panel.`;
          if (index >= 0) context.report({ loc: sourceCode.getLocFromIndex(index), message });
        }
      },
    }),
  },
};
