/** A trained model on a table: each row's probability, prediction, path and cost, and scores if the rows have labels. */
import { blobSource } from '../../../base/bytes.ts';
import type { ModelFiles } from '../../../model/types.ts';
import type { Metrics } from '../../../tasks/task.ts';
import type { TableRequest, TableResult } from '../../method.ts';
import type { Resources } from '../../training.ts';
import { cellsOf, findColumn, isMissing } from '../tables/cells.ts';
import { readCaseTable } from '../tables/read.ts';
import { TableModel } from '../tables/table-model.ts';
import { TABLE_SCORES, verifiableRlKeys, type TableRunConfig } from './config.ts';
import { embedder, tableNamed } from './inputs.ts';

function headlineOf(scores: Metrics): string {
  return TABLE_SCORES.map((name) => `${name} ${Number(scores[name].toPrecision(3))}`).join('  ');
}

export async function scoreTable(
  folder: ModelFiles,
  { dataset, config }: TableRequest<TableRunConfig>,
  host: Resources,
): Promise<TableResult> {
  const embed = embedder(verifiableRlKeys.vrl_embedding_model.parse(config?.vrl_embedding_model), host);
  const model = await TableModel.load(folder, { embed, device: 'cpu' });
  const { label, slots } = model.summary;
  const expected = slots.flatMap(({ columns }) => columns);
  const table = await (typeof dataset === 'string'
    ? tableNamed(dataset, host.openTable, expected)
    : readCaseTable(blobSource('dataset', new Blob(dataset.map((row) => `${JSON.stringify(row)}\n`))), expected));
  const notices = [...table.notices, ...model.noticesOn(table)];
  const wereTrainedOn = model.wereTrainedOn(table);
  if (!wereTrainedOn && config?.dataset_name === dataset) {
    notices.push(`${folder.name} was trained on ${table.name}, which flatters its scores.`);
  }
  const csv = await model.scoreAsCsv(table);
  const labels = findColumn(table, label.column) < 0 ? [] : cellsOf(table, label.column);
  if (labels.every(isMissing)) {
    notices.push(`${table.name} has no ${label.column}, so there are predictions and no scores.`);
    return { metrics: {}, csv, notices };
  }

  const { metrics: scores } = await model.evaluate(table);
  const metrics: Metrics = { ...scores, eval_f05: scores.f05, eval_mean_cost: scores.mean_cost };
  if (wereTrainedOn?.includes(true)) {
    metrics.training_rows = wereTrainedOn.filter(Boolean).length;
    const fresh = wereTrainedOn.flatMap((was, row) => (was || isMissing(labels[row]) ? [] : row));
    if (fresh.length > 0) {
      const { metrics: onFresh } = await model.evaluate(table, fresh);
      for (const score of TABLE_SCORES) metrics[`new_rows/${score}`] = onFresh[score];
      notices.push(`On the other ${fresh.length} rows:  ${headlineOf(onFresh)}`);
    }
  }
  return { metrics, headline: headlineOf(scores), csv, notices };
}
