/** `rollout eval`: scores the models of an eval config, or one model. Run again, it goes on from the rows that it has. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { parseEvalConfig, readEvalFile } from '../../eval/config.ts';
import { evaluate, type EvaluateClientOptions, type EvaluateOptions } from '../../eval/evaluate.ts';
import { withOverrides } from '../../eval/overrides.ts';
import { JudgeError } from '../../rewards/judge/endpoint.ts';
import type { ConfigLayer } from '../../runs/config/layers.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { FINAL_FOLDER } from '../../runs/folder/checkpoint.ts';
import { readConfigFile } from '../config-options.ts';
import { nodeHost } from '../host.ts';
import { inputFile } from '../input-file.ts';
import { withKeysAdvice } from '../judge-key.ts';
import type { RewardOptions } from '../rewards.ts';
import { located, RunFolder } from '../run-folder.ts';
import { printResult } from '../terminal.ts';

export interface EvalFlags extends RewardOptions {
  readonly set?: readonly string[];
  readonly config?: string;
  readonly model?: string;
  readonly dataset?: string;
  readonly judge?: string;
  readonly output?: string;
  readonly fresh?: boolean;
  readonly resume?: boolean;
}

type Options = EvaluateOptions & EvaluateClientOptions;

/** `--output` holds everything. Without it, the config's `log_path` and `store_name` each stand in for the other. */
async function fromEvalConfig(
  path: string,
  { output }: EvalFlags,
  overrides: readonly ConfigLayer[],
): Promise<Options> {
  const { json, config } = await readEvalFile(await inputFile(path));
  const { log_path: results, store_name: cache } = parseEvalConfig(
    withOverrides(json, overrides),
    config.source,
  ).shared;
  return {
    config: json,
    file: { ...config, path },
    output: output ?? results ?? cache ?? join('results', parse(path).name),
    cache: output ?? cache ?? undefined,
  };
}

/** A training config names the held-out file, and stands for the run whose folder it is in. */
async function fromModel(flags: EvalFlags): Promise<Options> {
  const { config: path, model = path && dirname(path), dataset, output } = flags;
  if (model === undefined)
    throw new InputError('Give an eval config with --config FILE, or a model with --model NAME.');
  const listed = path && resolveConfig([await readConfigFile(path)]).config.eval_dataset_name;
  const name = basename(resolve(model, basename(resolve(model)) === FINAL_FOLDER ? '..' : '.'));
  return {
    ...{ model, name },
    dataset: dataset ?? (listed && existsSync(listed) ? listed : undefined),
    output: output ?? join('results', name),
  };
}

async function heldOutOf(model: string): Promise<string | undefined> {
  const run = new RunFolder(dirname(model));
  return (run.isOurs && located(await run.read()).eval_dataset_name) || undefined;
}

export async function evalCommand(flags: EvalFlags): Promise<void> {
  const { config: path, model, dataset, judge, fresh, resume: resuming } = flags;
  const isEvalConfig = path !== undefined && !/\.ya?ml$/i.test(path);
  const overrides = (flags.set ?? []).map(parseOverride);
  await evaluate(nodeHost(flags), {
    ...{ model, dataset, judge, fresh, resuming, heldOutOf, overrides },
    ...(await (isEvalConfig ? fromEvalConfig(path, flags, overrides) : fromModel(flags))),
    bindingAdvice: (kind) => `To choose another, use --${kind}.`,
    onReport: printResult,
  }).catch((error: unknown) => {
    if (!(error instanceof JudgeError)) throw error;
    throw new InputError(`${withKeysAdvice(error.message)}\nThe finished rows are kept: run this again with --resume.`);
  });
}
