/** The `rollout` command. Each subcommand loads its code when it runs, so that starting is quick. */
import { Command, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { PRESETS } from '../methods/registry.ts';
import { folderName, refuseFlagsKeptByNpm, wholeNumber, withBenchOptions } from './arguments.ts';
import type { BenchOptions } from './commands/bench.ts';
import type { DataOptions } from './commands/data.ts';
import type { EvalFlags } from './commands/eval.ts';
import type { ExportFlags } from './commands/export.ts';
import type { GenerateFlags } from './commands/generate.ts';
import type { ReportFlags } from './commands/report.ts';
import type { PushFlags } from './commands/push.ts';
import type { RewardQualityOptions } from './commands/reward-quality.ts';
import type { ScoreOptions } from './commands/score.ts';
import type { ServeOptions } from './commands/serve.ts';
import type { SweepFlags } from './commands/sweep.ts';
import type { TrainFlags } from './commands/train.ts';
import { reportingFailure } from './terminal.ts';

/** Browsers keep the app's storage by port, so changing this would hide everyone's runs. */
const DEFAULT_PORT = 4173;

const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function withConfigOptions(command: Command): Command {
  return command
    .addOption(new Option('--config <file>', 'a YAML config, with the key names of TRL').conflicts('preset'))
    .addOption(new Option('--preset <name>', 'a ready-made config').choices(Object.keys(PRESETS)))
    .option('--set <key=value>', 'overrides a key with a YAML value; repeatable', repeated)
    .option('--allow-rewards', "run the config's own JavaScript without asking");
}

const program = new Command('rollout')
  .description('Reinforcement-learning fine-tuning of small language models, on a graphics card or the CPU.')
  .version(manifest.version);

program
  .command('serve')
  .description('serve the app on localhost')
  .option('--port <number>', '0 takes any free port', wholeNumber(65_535), DEFAULT_PORT)
  .action(async (options: ServeOptions) => (await import('./commands/serve.ts')).serve(options));

withConfigOptions(program.command('train'))
  .description('train a model, and write the run to a folder')
  .requiredOption('--output <folder>', "the run's folder", folderName)
  .option('--resume', "go on from the folder's latest checkpoint")
  .option('--fit', 'if the model is too big, take the smallest change that fits: LoRA, or a smaller model')
  .action(async (options: TrainFlags) => {
    (await import('./judge-key.ts')).tieTypedAddresses(options.set);
    await (await import('./commands/train.ts')).trainCommand(options);
  });

withConfigOptions(program.command('sweep'))
  .description(
    'train every combination of some values under several seeds; run it again to go on from where it stopped',
  )
  .option('--grid <key=A,B>', "a key's YAML values, between commas; repeatable", repeated)
  .option('--seeds <count>', "how many seeds, counting up from the config's", wholeNumber(Infinity), 1)
  .requiredOption('--output <folder>', 'gets a folder for each run', folderName)
  .action(async (options: SweepFlags) => {
    (await import('./judge-key.ts')).tieTypedAddresses(options.set);
    await (await import('./commands/sweep.ts')).sweepCommand(options);
  });

program
  .command('report')
  .description('compare runs by setting, in one self-contained page')
  .argument('<folders...>', "runs' folders, or folders of them; the first run's setting is the baseline")
  .requiredOption('--output <file>', 'the .html file; its table goes beside it, as .csv')
  .action(async (folders: string[], options: ReportFlags) =>
    (await import('./commands/report.ts')).reportCommand(folders, options),
  );

program
  .command('eval')
  .description('score the models of an eval config; run it again to go on from where it stopped')
  .option(
    '--config <file>',
    'an eval config: a JSON list of shared settings and models; without it, --model is scored as it was trained',
  )
  .option('--model <name>', 'every entry\'s model: a folder, a Hub id or "starter"', folderName)
  .option('--dataset <name>', 'a file, a folder of splits, a Hub id or "starter"', folderName)
  .option('--judge <name>', "every entry's judge_model", folderName)
  .option('--output <folder>', 'holds everything, in place of log_path and store_name', folderName)
  .addOption(new Option('--fresh', 'generate every row again').conflicts('resume'))
  .option('--resume', 'keep the finished rows even if the config says fresh')
  .option('--set <key=value>', 'overrides a key of the eval config, for every model; repeatable', repeated)
  .option('--allow-rewards', "run the config's or the run's own JavaScript without asking")
  .action(async (options: EvalFlags) => {
    (await import('./judge-key.ts')).tieTypedAddresses(options.set);
    await (await import('./commands/eval.ts')).evalCommand(options);
  });

withConfigOptions(program.command('score'))
  .description("print each completion's rewards; needs no model or GPU")
  .requiredOption('--completions <file>', 'JSON Lines of {completion, answers}; - reads standard input')
  .action(async (options: ScoreOptions) => (await import('./commands/score.ts')).score(options));

withConfigOptions(program.command('generate'))
  .description('answer one prompt, with the task and grammar that the model was trained with')
  .requiredOption('--model <name>', 'a model, adapter or checkpoint: a folder, a Hub id or "starter"', folderName)
  .requiredOption('--prompt <text>', 'the text to answer; - reads standard input')
  .option('--image <file>', 'a JPEG or a PNG to show a vision model; repeatable', repeated)
  .option('--base <name>', "an adapter's base model, in place of the one that it names", folderName)
  .option('--temperature <number>', '0 takes the likeliest token')
  .option('--samples <number>', 'how many completions to draw', wholeNumber(1024), 1)
  .option('--json', 'print a line a completion, with its answers, token ids and log-probabilities')
  .action(async (options: GenerateFlags) => (await import('./commands/generate.ts')).generateCommand(options));

program
  .command('reward-quality')
  .description('measure how well the probability reward, the likelihood, a rule and a judge rank labelled responses')
  .requiredOption('--responses <file>', 'JSON Lines of {question, reference, responses: [{text, correct}]}')
  .requiredOption('--model <name>', 'gives the probabilities: a folder, a Hub id or a starter', folderName)
  .option('--judge <name>', 'a model to ask whether each answer means the same as the reference', folderName)
  .option('--set <key=value>', 'overrides a key with a YAML value; repeatable', repeated)
  .option('--json', 'print the report, with its ROC curves')
  .action(async (options: RewardQualityOptions) =>
    (await import('./commands/reward-quality.ts')).rewardQualityCommand(options),
  );

program
  .command('data')
  .description('show how a data set is read')
  .argument('<file>', 'a file (- reads standard input), a folder of splits, a Hub id or "starter"')
  .option('--json', 'print each row as {problem, answers}, with the messages of a chat')
  .option('--split <name>', 'the split of a folder or a Hub data set (default: "train")')
  .option('--problem <column>', 'the column or path with the prompt; repeatable', repeated)
  .option('--answers <column>', 'the column or path with the right answers, or none; repeatable', repeated)
  .option('--separator <text>', 'what parts the answers within a cell, or "none"')
  .option('--skip-bad-rows', 'list the bad rows, but do not fail on them')
  .option('--config <file>', 'a YAML config, for its dataset_ keys and num_candidates')
  .option('--set <key=value>', 'overrides a key with a YAML value; repeatable', repeated)
  .action(async (file: string, options: DataOptions) =>
    (await import('./commands/data.ts')).dataCommand(file, options),
  );

program
  .command('export')
  .description("write a run's weights as a PEFT adapter, a merged model, a GGUF file, or a folder that goes on in TRL")
  .requiredOption('--run <folder>', "the run's folder", folderName)
  .option('--checkpoint <step>', 'a checkpoint, instead of the final weights', wholeNumber(Infinity))
  .addOption(
    new Option('--format <format>', 'what to write')
      .choices(['adapter', 'merged', 'gguf', 'trl'])
      .makeOptionMandatory(),
  )
  .option('--dtype <type>', 'the numbers of a GGUF file: f16 (the default), f32 or q8_0')
  .requiredOption('--output <folder>', 'where to write it', folderName)
  .option('--base <name>', "the run's base model, if it is not where the run says", folderName)
  .action(async (options: ExportFlags) => (await import('./commands/export.ts')).exportCommand(options));

program
  .command('push')
  .description('upload an export and its card to the Hub, with the token in HF_TOKEN')
  .argument('<folder>', 'what "rollout export" wrote', folderName)
  .requiredOption('--repo <owner/name>', 'the model repository, which is made if it does not exist')
  .option('--public', 'let anyone download it; by default it is private')
  .action(async (folder: string, options: PushFlags) =>
    (await import('./commands/push.ts')).pushCommand(folder, options),
  );

withBenchOptions(program.command('bench'))
  .description('time our kernels and a whole training step against TensorFlow.js, jax-js and PyTorch')
  .action(async (options: BenchOptions) => (await import('./commands/bench.ts')).bench(options));

await reportingFailure(() => {
  refuseFlagsKeptByNpm(program, process.env);
  return program.parseAsync();
});
