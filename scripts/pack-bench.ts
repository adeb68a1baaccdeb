/** `npm run bench:pack`: Node, Dawn, the benchmark, a starter and the kernel checks, in one archive for an offline GPU machine. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../src/base/errors.ts';
import { swiftShaderFolder } from '../src/cli/chrome.ts';
import { megabytes, printResult, reportingFailure, say } from '../src/cli/terminal.ts';
import { bundle } from './bundle.ts';

const NAME = 'rollout-bench';
const ARCHIVE = resolve('dist', `${NAME}.tar.xz`);
const MAX_BYTES = 45e6;
const DAWN_FILES = ['package.json', 'index.js', 'LICENSE.md', 'dist/linux-x64'];

function vulkanLoader(): string | undefined {
  return [swiftShaderFolder(), '/usr/lib/x86_64-linux-gnu', '/usr/lib64']
    .flatMap((folder) => (folder ? join(folder, 'libvulkan.so.1') : []))
    .find((path) => existsSync(path));
}

async function gather(folder: string): Promise<void> {
  await bundle({ bench: 'src/cli/packed-bench.ts' }, join(folder, 'dist/cli'));
  await writeFile(join(folder, 'package.json'), '{ "type": "module" }\n');
  const copy = (from: string, to: string): Promise<void> =>
    cp(from, join(folder, to), { recursive: true, dereference: true });
  await copy('bench/run.sh', 'run');
  for (const file of ['LICENSE', 'python/bench_step.py', 'public/starter/animals']) await copy(file, file);
  await copy(process.execPath, 'node');
  for (const file of DAWN_FILES) await copy(`node_modules/webgpu/${file}`, `node_modules/webgpu/${file}`);

  const nodeLicence = join(dirname(process.execPath), '../LICENSE');
  if (existsSync(nodeLicence)) await copy(nodeLicence, 'LICENSE.node');
  const loader = vulkanLoader();
  if (loader) await copy(loader, 'vulkan/libvulkan.so.1');
  else say('There is no Vulkan loader here to pack, so the other machine needs its own libvulkan.so.1.');
}

await reportingFailure(async () => {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    throw new InputError('The archive carries the Node that builds it, so it must be built on x86-64 Linux.');
  }
  const staging = await mkdtemp(join(tmpdir(), `${NAME}-`));
  try {
    await gather(join(staging, NAME));
    await mkdir(dirname(ARCHIVE), { recursive: true });
    say('Compressing; this takes about a minute.');
    execFileSync('tar', ['-C', staging, '--owner=0', '--group=0', '-I', 'xz -T0', '-cf', ARCHIVE, NAME]);
  } finally {
    await rm(staging, { recursive: true });
  }
  const { size } = await stat(ARCHIVE);
  if (size >= MAX_BYTES) throw new InputError(`${ARCHIVE} is ${megabytes(size)}, over ${megabytes(MAX_BYTES)}.`);
  say(`${megabytes(size)}. On the other machine: tar xf ${NAME}.tar.xz && ${NAME}/run`);
  printResult(ARCHIVE);
});
