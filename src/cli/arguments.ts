/** Flags: parsers for their values, and those that two programs share. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { WORKLOADS } from '../../bench/report.ts';
import { InputError } from '../base/errors.ts';

export function wholeNumber(most: number, least = 0): (text: string) => number {
  return (text) => {
    if (!/^\d+$/.test(text) || Number(text) > most || Number(text) < least) {
      throw new InvalidArgumentError(`It must be a whole number${most < Infinity ? ` from ${least} to ${most}` : ''}.`);
    }
    return Number(text);
  };
}

/** An unset shell variable gives an empty name, which would mean the working directory. */
export function folderName(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It must name a folder.');
  return text;
}

/**
 * Without the `--` of `npm run rollout --`, which PowerShell drops, npm keeps the flags and passes on only their values.
 * It leaves each in the environment, but not which value was whose, so the command cannot be put together again.
 */
export function refuseFlagsKeptByNpm(program: Command, env: NodeJS.ProcessEnv): void {
  if (env.npm_lifecycle_event !== 'rollout') return;
  const flags = new Set(program.commands.flatMap(({ options }) => options.flatMap(({ long }) => long ?? [])));
  const kept = [...flags].filter((flag) => env[`npm_config_${flag.slice(2).replaceAll('-', '_')}`] !== undefined);
  if (kept.length === 0) return;
  throw new InputError(
    `npm kept ${kept.join(', ')} for itself. Put "--" before the command. PowerShell drops that unless it is quoted: ` +
      "npm run -s rollout '--' COMMAND ...",
  );
}

export function withBenchOptions(command: Command): Command {
  return command
    .option('--json', 'print {adapter, results, profile, counts} instead of tables')
    .addOption(new Option('--workload <names...>', 'run only these').choices(WORKLOADS))
    .addOption(
      new Option('--peers <names...>', 'compare only with these').choices([
        'tfjs',
        'jax-js',
        'pytorch',
        'pytorch-bf16',
        'pytorch-compiled',
        'ours-cpu',
        'ours-cpu-1-thread',
        'none',
      ]),
    )
    .addOption(
      new Option('--device <kind>', 'by default WebGPU, on any adapter, or else the CPU').choices(['webgpu', 'cpu']),
    )
    .option('--layers <count>', 'time the full-size steps with this many layers', wholeNumber(30, 1))
    .option(
      '--rounds <count>',
      'timed steps of each contender; 3 by default, and 1 of the long step',
      wholeNumber(100, 1),
    )
    .option('--full', 'on a software adapter, also time the largest matmuls');
}
