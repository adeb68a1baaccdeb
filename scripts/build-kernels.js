/** Compiles src/cpu/kernels into src/cpu/compiled.ts, unless that is up to date. Plain JavaScript: npm runs it as it installs. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SCRIPT = fileURLToPath(import.meta.url);
const SOURCES = join(SCRIPT, '../../src/cpu/kernels');
const OUTPUT = join(SOURCES, '../compiled.ts');

const FLAGS = `index.ts -O3 --noAssert --runtime stub --use abort= --outFile kernels.wasm
  --importMemory --sharedMemory --initialMemory 2 --maximumMemory 65536 --disableWarning 112 --disableWarning 201`.split(
  /\s+/,
);

/** In Binaryen's nodes. V8 does not inline in WebAssembly before version 12, and a call spills every SIMD register. */
const LARGEST_INLINED = 130;

/** Each operation's fields, as [name, kind, byte offset]. An operation is a class with `run`. */
function fieldsOf(program) {
  const classes = [...program.instancesByName.values()].filter(
    (each) => each.members?.has('run') && each.nextMemoryOffset,
  );
  const kindOf = (type) => {
    const name = type.getClass()?.name;
    if (name === undefined) return type.isFloatValue ? 'float' : 'integer';
    return name !== 'Matrix' ? 'buffer' : type.isNullableReference ? 'optional view' : 'view';
  };
  return Object.fromEntries(
    classes.map(({ name, members }) => [
      name[0].toLowerCase() + name.slice(1),
      [...members.values()].flatMap(({ instance }) =>
        instance?.isField ? [[instance.name, kindOf(instance.type), instance.memoryOffset]] : [],
      ),
    ]),
  );
}

async function compile(features) {
  const { default: asc } = await import('assemblyscript/asc');
  const { default: binaryen } = await import('assemblyscript/binaryen');
  const result = {};
  class Finish {
    afterCompile(module) {
      result.fields = fieldsOf(this.program);
      binaryen.setAlwaysInlineMaxSize(LARGEST_INLINED);
      // Alone, the tile's loops have every register to themselves.
      binaryen.setPassArgument('no-inline', 'tile/*');
      module.runPasses(['no-inline', 'precompute', 'vacuum', 'inlining-optimizing']);
    }
  }
  const { error, stderr } = await asc.main([...FLAGS, '--baseDir', SOURCES, '--enable', features], {
    transforms: [Finish],
    writeFile: (_, bytes) => (result.base64 = Buffer.from(bytes).toString('base64')),
  });
  if (error) throw new Error(`The CPU's kernels do not compile:\n${stderr.toString()}`);
  return result;
}

const hash = createHash('sha256');
for (const path of [SCRIPT, ...readdirSync(SOURCES).map((name) => join(SOURCES, name))])
  hash.update(readFileSync(path));
const header = `// Made by scripts/build-kernels.js, from sources whose SHA-256 is ${hash.digest('hex')}.\n`;

if (!existsSync(OUTPUT) || !readFileSync(OUTPUT, 'utf8').startsWith(header)) {
  const plain = await compile('threads,simd');
  const fused = await compile('threads,simd,relaxed-simd');
  // Under another name first, since tests that run side by side may each be building it.
  writeFileSync(
    `${OUTPUT}.${process.pid}`,
    `${header}export const OPERATIONS: Record<string, [name: string, kind: string, offset: number][]> = ${JSON.stringify(plain.fields)};
export const PLAIN: string = '${plain.base64}';
export const FUSED: string = '${fused.base64}';\n`,
  );
  renameSync(`${OUTPUT}.${process.pid}`, OUTPUT);
}
