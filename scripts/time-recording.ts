/** `time-recording.ts [CHECKOUT...]`: bench/recording.ts in Chromium, on this checkout's engine and on any others', in turns. */
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { chromium } from '@playwright/test';
import { build } from 'esbuild';
import type { recorder } from '../bench/recording.ts';
import { median } from '../bench/timing.ts';
import { launchOptions, SWIFTSHADER } from '../e2e/support/browser.ts';
import { packagePath } from '../src/cli/paths.ts';
import { serveFolder } from '../src/cli/static-server.ts';
import { printResult } from '../src/cli/terminal.ts';

const ROUNDS = 10;
/** Pipelines compile, and V8 warms up. */
const UNTIMED_ROUNDS = 2;

const checkouts = [packagePath(''), ...process.argv.slice(2)].map((path) => resolve(path));
const folder = await mkdtemp(join(tmpdir(), 'rollout-recording-'));
await writeFile(join(folder, 'index.html'), '<!doctype html>');
const server = await serveFolder(folder, 0);
const browser = await chromium.launch(launchOptions(SWIFTSHADER));
try {
  const contents = await readFile(packagePath('bench/recording.ts'), 'utf8');
  const runs = [];
  for (const [index, checkout] of checkouts.entries()) {
    const stdin = { contents, loader: 'ts', resolveDir: join(checkout, 'bench') } as const;
    await build({ stdin, bundle: true, format: 'esm', outfile: join(folder, `${index}.js`) });
    const page = await browser.newPage();
    await page.goto(server.url);
    const rollOut = await page.evaluateHandle<Awaited<ReturnType<typeof recorder>>>(
      `import("./${index}.js").then(({ recorder }) => recorder(navigator.gpu))`,
    );
    const session = await page.context().newCDPSession(page);
    await session.send('Performance.enable');
    // The thread's own time, which other programs do not add to. It includes garbage collection, and the one pass of prefill.
    const cpuSeconds = async (): Promise<number> =>
      (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime')!.value;
    runs.push({ checkout, rollOut, cpuSeconds, times: [] as number[] });
  }
  for (let round = -UNTIMED_ROUNDS; round < ROUNDS; round++) {
    for (const { rollOut, cpuSeconds, times } of runs) {
      const before = await cpuSeconds();
      const tokens = await rollOut.evaluate((run) => run());
      if (round >= 0) times.push((1000 * ((await cpuSeconds()) - before)) / tokens);
    }
  }
  for (const { checkout, times } of runs) {
    const [middle, least, most] = [median(times), Math.min(...times), Math.max(...times)].map((ms) => ms.toFixed(2));
    printResult(`${checkout}: ${middle} ms of CPU a decoded token (${least} to ${most}, over ${ROUNDS} rounds).`);
  }
} finally {
  await browser.close();
  await server.close();
  await rm(folder, { recursive: true });
}
