/** `rollout eval`, for Verifiable RL: each row's probability, prediction, path and cost, and scores if the rows have labels. */
import { dirname } from 'node:path';
import { textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { METRICS_FILE, ROWS_CSV_FILE } from '../../eval/files.ts';
import { embedder } from '../../methods/verifiable-rl/studio/embedder.ts';
import { tableNamed } from '../../methods/verifiable-rl/studio/inputs.ts';
import { TABLE_SCORES } from '../../methods/verifiable-rl/studio/method.ts';
import { cellsOf, findColumn, isMissing } from '../../methods/verifiable-rl/tables/cells.ts';
import { TableModel } from '../../methods/verifiable-rl/tables/table-model.ts';
import { DEFAULT_CONFIG } from '../../runs/config/resolve.ts';
import { readTrainedWith } from '../../runs/folder/trained-with.ts';
import type { Metrics } from '../../tasks/task.ts';
import { checkOutput } from '../eval-output.ts';
import { checkWritable, folderFiles, writeFiles } from '../folder.ts';
import { nodeHost } from '../host.ts';
import { inputFile } from '../input-file.ts';
import { located, RunFolder } from '../run-folder.ts';
import { listed } from '../step-report.ts';
import { printResult, say } from '../terminal.ts';

export interface TableJob {
  readonly models: readonly { readonly name: string; readonly model: string }[];
  /** By default, the held-out file that the first model's run names. */
  readonly dataset?: string;
  readonly output: string;
}

async function heldOutOf(model: string): Promise<string> {
  const run = new RunFolder(dirname(model));
  const config = run.isOurs ? located(await run.read()) : (await readTrainedWith(folderFiles(model)))?.config;
  if (config?.eval_dataset_name) return config.eval_dataset_name;
  throw new InputError(`${model}: its run had no eval_dataset_name. Name the rows to score with --dataset.`);
}

export async function evaluateTables({ models, dataset, output }: TableJob): Promise<void> {
  await checkWritable(output);
  const name = dataset ?? (await heldOutOf(models[0].model));
  const metrics: Record<string, Metrics> = {};
  const files: OutputFile[] = [];
  for (const [index, entry] of models.entries()) {
    const folder = folderFiles(entry.model);
    const config = (await readTrainedWith(folder))?.config;
    const embed = embedder((config ?? DEFAULT_CONFIG).vrl_embedding_model, nodeHost());
    const model = await TableModel.load(folder, { embed, device: 'cpu' });
    const { label, slots } = model.summary;
    const table = await tableNamed(
      name,
      inputFile,
      slots.flatMap(({ columns }) => columns),
    );
    [...table.notices, ...model.noticesOn(table)].forEach(say);
    const wereTrainedOn = model.wereTrainedOn(table);
    if (!wereTrainedOn && config?.dataset_name === name)
      say(`${entry.name} was trained on ${name}, which flatters its scores.`);
    files.push(textFile(index === 0 ? ROWS_CSV_FILE : `rows-${index + 1}.csv`, await model.scoreAsCsv(table)));
    if (findColumn(table, label.column) < 0 || cellsOf(table, label.column).every(isMissing)) {
      say(`${table.name} has no ${label.column}, so there are predictions and no scores.`);
      continue;
    }
    const { metrics: scores } = await model.evaluate(table);
    metrics[entry.name] = { ...scores, eval_f05: scores.f05, eval_mean_cost: scores.mean_cost };
    printResult([entry.name, ...listed(scores, TABLE_SCORES)].join('  '));
    if (!wereTrainedOn?.includes(true)) continue;
    const labels = cellsOf(table, label.column);
    const fresh = wereTrainedOn.flatMap((was, row) => (was || isMissing(labels[row]) ? [] : row));
    metrics[entry.name].training_rows = wereTrainedOn.filter(Boolean).length;
    if (fresh.length === 0) continue;
    const { metrics: onFresh } = await model.evaluate(table, fresh);
    for (const score of TABLE_SCORES) metrics[entry.name][`new_rows/${score}`] = onFresh[score];
    say([`On the other ${fresh.length} rows:`, ...listed(onFresh, TABLE_SCORES)].join('  '));
  }
  files.push(textFile(METRICS_FILE, `${JSON.stringify(metrics, null, 2)}\n`));
  await checkOutput(
    output,
    files.map(({ path }) => path),
    [name],
  );
  await writeFiles(output, files);
  say(`Wrote ${METRICS_FILE} and the rows to ${output}.`);
}
