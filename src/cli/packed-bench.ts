/** The program in the archive of `npm run bench:pack`: every kernel check, under both tunings, then the benchmark. */
import { Command, Option } from 'commander';
import { messageOf } from '../base/errors.ts';
import { KERNEL_CHECKS } from '../gpu/checks/index.ts';
import { requestWebGpu } from '../gpu/webgpu.ts';
import { withBenchOptions } from './arguments.ts';
import { bench, type BenchOptions } from './commands/bench.ts';
import { openDawn } from './dawn.ts';
import { reportingFailure, say } from './terminal.ts';

/** Goes on past a failure: time on the machine may be short, and every result is wanted. */
async function checkKernels(): Promise<string> {
  let failures = 0;
  for (const tuning of ['card', 'software'] as const) {
    const gpu = await requestWebGpu(await openDawn(), { tuning, defaultLimits: true });
    for (const check of KERNEL_CHECKS) {
      try {
        await check.run(gpu);
        say(`ok      ${tuning}: ${check.name}`);
      } catch (error) {
        failures++;
        process.exitCode = 1;
        say(`FAILED  ${tuning}: ${check.name}: ${messageOf(error)}`);
      }
    }
    gpu.destroy();
  }
  const total = 2 * KERNEL_CHECKS.length;
  return `Kernel checks: ${total - failures} of ${total} passed.`;
}

const { only, ...options } = withBenchOptions(new Command('run'))
  .description('Checks every kernel on this machine, then runs the benchmark.')
  .addOption(new Option('--only <part>', 'run one part').choices(['checks', 'bench']))
  .parse()
  .opts<BenchOptions & { only?: 'checks' | 'bench' }>();

await reportingFailure(async () => {
  const verdict = only === 'bench' ? undefined : await checkKernels();
  try {
    if (only !== 'checks') await bench(options);
  } finally {
    if (verdict) say(verdict);
  }
});
