/** Whether what `rollout eval` was given is about models of Verifiable RL, which need no eval config. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { InputError } from '../base/errors.ts';
import { readEvalFile } from '../eval/read.ts';
import { isTableRun } from '../methods/verifiable-rl/studio/config.ts';
import { TABLE_MODEL_FILES } from '../methods/verifiable-rl/studio/method.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { FINAL_FOLDER } from '../runs/folder/checkpoint.ts';
import type { TableJob } from './commands/eval-table.ts';
import type { EvalOptions } from './commands/eval.ts';
import { readConfigFile } from './config-options.ts';
import { inputFile } from './input-file.ts';

/** A run's folder stands for its final model. */
function tableModelIn(path: string): string | undefined {
  const isOne = (folder: string): boolean =>
    existsSync(join(folder, TABLE_MODEL_FILES[0])) &&
    !['config.json', 'adapter_config.json'].some((mark) => existsSync(join(folder, mark)));
  return [path, join(path, FINAL_FOLDER)].find(isOne);
}

/** Undefined for language models. `--config` may be absent, a training config or an eval config. */
export async function tableJobOf({ config: path, model, dataset, output }: EvalOptions): Promise<TableJob | undefined> {
  if (path !== undefined && !/\.ya?ml$/i.test(path)) {
    const { shared, models: entries } = (await readEvalFile(await inputFile(path))).config;
    const models = entries.flatMap(({ name, model: own }) => {
      const found = tableModelIn(model ?? own);
      return found ? { name, model: found } : [];
    });
    if (models.length === 0) return undefined;
    if (models.length < entries.length)
      throw new InputError(`${path}: it mixes language models with models of Verifiable RL.`);
    const place = output ?? shared.log_path ?? shared.store_name ?? join('results', parse(path).name);
    return { models, dataset: dataset ?? shared.dataset_name ?? undefined, output: place };
  }
  const named = model ?? (path && dirname(path));
  const found = named === undefined ? undefined : tableModelIn(named);
  if (!found) return undefined;
  const config = path === undefined ? undefined : resolveConfig([await readConfigFile(path)]).config;
  const listed =
    isTableRun(config) && existsSync(config?.eval_dataset_name ?? '') ? config?.eval_dataset_name : undefined;
  const name = basename(resolve(found)) === FINAL_FOLDER ? basename(resolve(found, '..')) : basename(resolve(found));
  return {
    models: [{ name, model: found }],
    dataset: dataset ?? listed ?? undefined,
    output: output ?? join('results', name),
  };
}
