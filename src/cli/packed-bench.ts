/**
 * The program in the archive of `npm run bench:pack`: the benchmark, a starter run and the kernel checks, within a limit of time.
 * It runs itself once for each part, and each part sends its report as that grows.
 */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { EMPTY_REPORT, joinReports, type Report } from '../../bench/report.ts';
import { reportText } from '../../bench/tables.ts';
import { messageOf } from '../base/errors.ts';
import { KERNEL_CHECKS } from '../gpu/checks/index.ts';
import { requestWebGpu } from '../gpu/webgpu.ts';
import { train } from '../runs/train.ts';
import { wholeNumber } from './arguments.ts';
import { benchReport, type BenchOptions } from './commands/bench.ts';
import { openDawn } from './dawn.ts';
import { nodeHost } from './host.ts';
import { printResult, reportingFailure, say } from './terminal.ts';
import { runBoxes } from './time-boxes.ts';

type Send = (report: Report) => void;

/** Goes on past a failure, since every result is wanted. */
async function checkKernels(send: Send): Promise<void> {
  const failures: string[] = [];
  let run = 0;
  for (const tuning of ['card', 'software'] as const) {
    const gpu = await requestWebGpu(await openDawn(), { tuning, defaultLimits: true });
    for (const check of KERNEL_CHECKS) {
      say(`checking ${tuning}: ${check.name}`);
      await check
        .run(gpu)
        .catch((error: unknown) => failures.push(`FAILED ${tuning}: ${check.name}: ${messageOf(error)}`));
      const verdict = `Kernel checks: ${++run} of ${2 * KERNEL_CHECKS.length} were run, and ${failures.length} failed.`;
      send({ ...EMPTY_REPORT, notes: [verdict, ...failures], failed: failures.length > 0 });
    }
    gpu.destroy();
  }
}

async function trainStarter(send: Send): Promise<void> {
  const preset = 'starter-grpo';
  const rewards: number[] = [];
  let firstAt = 0;
  await train(nodeHost(), {
    ...{ preset, config: { device: 'webgpu' }, output: join(tmpdir(), preset) },
    onStep({ step, reward }) {
      if (rewards.push(reward) === 1) firstAt = performance.now();
      const pace = step > 1 ? ` of ${((performance.now() - firstAt) / (step - 1)).toFixed(0)} ms` : '';
      const note = `${preset}: ${step} steps${pace} took the reward from ${rewards[0].toFixed(2)} to ${reward.toFixed(2)}.`;
      send({ ...EMPTY_REPORT, notes: [note] });
    },
  });
}

function timing(options: BenchOptions): (send: Send) => Promise<void> {
  return async (send) => send(await benchReport({ peers: [], device: 'webgpu', isBrief: true, ...options }, send));
}

/** The peers' steps run without ours, which another part has timed. */
const stepOf = (peer: string): ReturnType<typeof timing> =>
  timing({ workload: ['step'], peers: [peer], onlyPeers: true, rounds: 1 });

/** What matters most comes first. The weights add up to 300, so that they read as seconds of five minutes. */
const PARTS: Record<string, [weight: number, run: (send: Send) => Promise<void>]> = {
  step: [45, timing({ workload: ['step'], rounds: 2 })],
  starter: [20, trainStarter],
  sampling: [15, timing({ workload: ['prefill', 'decode'] })],
  matmul: [25, timing({ workload: ['matmul'] })],
  checks: [35, checkKernels],
  pytorch: [30, stepOf('pytorch')],
  'long-step': [45, timing({ workload: ['long-step'], peers: ['pytorch'] })],
  'matmul-peers': [30, timing({ workload: ['matmul'], peers: ['tfjs', 'jax-js'] })],
  'jax-js': [15, stepOf('jax-js')],
  tfjs: [15, stepOf('tfjs')],
  'pytorch-compiled': [25, stepOf('pytorch-compiled')],
};

/** For ending the last part. */
const SPARE_MILLISECONDS = 5000;

async function runParts(names: readonly string[], minutes: number): Promise<Report> {
  const boxes = names.map((name) => ({ args: ['--only', name], weight: PARTS[name][0] }));
  const results = await runBoxes<Report>(
    process.argv[1],
    boxes,
    60_000 * minutes - performance.now() - SPARE_MILLISECONDS,
  );
  return joinReports(
    results.map(({ message = EMPTY_REPORT, ending, seconds }, index) => {
      if (ending === 'done') return message;
      const advice = ending === 'out of time' ? ` To give it more: run --only ${names[index]} --minutes 30` : '';
      const note = `${names[index]}: ${ending} after ${seconds.toFixed(0)} s.${advice}`;
      return { ...message, notes: [...message.notes, note], failed: message.failed || ending !== 'out of time' };
    }),
  );
}

const { only, minutes, json } = new Command('run')
  .description('Times this machine, trains a starter and checks every kernel.')
  .addOption(
    new Option('--only <parts...>', 'run only these').choices(Object.keys(PARTS)).default(Object.keys(PARTS), 'all'),
  )
  .option('--minutes <count>', 'the most that the whole may take', wholeNumber(1440, 1), 5)
  .option('--json', 'print {adapter, results, profile, notes} instead of tables')
  .parse()
  .opts<{ only: string[]; minutes: number; json?: boolean }>();

await reportingFailure(async () => {
  if (process.send) {
    let sent: Promise<unknown> | undefined;
    await PARTS[only[0]][1]((report) => void (sent = new Promise((resolve) => process.send?.(report, resolve))));
    await sent;
    // A peer's device would keep the process alive.
    process.exit();
  }
  const report = await runParts(only, minutes);
  printResult(json ? JSON.stringify(report) : reportText(report));
  if (report.failed) process.exitCode = 1;
});
