/** Holds one trained model of Verifiable RL, to ask it for the next slot or to score a file. */
import { blobSource } from '../../../../base/bytes.ts';
import { InputError } from '../../../../base/errors.ts';
import { mean, sum } from '../../../../base/statistics.ts';
import { configKeys } from '../../../../methods/registry.ts';
import { embedder } from '../../../../methods/verifiable-rl/studio/inputs.ts';
import { readCaseTable } from '../../../../methods/verifiable-rl/tables/read.ts';
import { TABLE_FILE, TableModel } from '../../../../methods/verifiable-rl/tables/table-model.ts';
import type { CaseTable } from '../../../../methods/verifiable-rl/types.ts';
import { readTrainedWith } from '../../../../runs/folder/trained-with.ts';
import { blobFolder } from '../../../../storage/files.ts';
import { browserHost } from '../../../../workers/host.ts';
import { serve } from '../../../../workers/serve.ts';
import type { TableModelWorker } from './connect.ts';

let model: TableModel;
let scored: CaseTable;

serve<TableModelWorker>({
  async open(source, origins, onActivity) {
    const host = browserHost({ ...origins, onActivity });
    const files = typeof source === 'string' ? await host.resolveModel(source) : blobFolder(source.name, source.files);
    if (!(await files.open(TABLE_FILE))) {
      throw new InputError(
        `${files.name}: there is no ${TABLE_FILE}, so this model takes arrays of features and not the cells of a table. ` +
          'Load it with VerifiableRL.load, from the package.',
      );
    }
    const embedding =
      (await readTrainedWith(files))?.config.vrl_embedding_model ?? configKeys.vrl_embedding_model.parse(null);
    model = await TableModel.load(files, { embed: embedder(embedding, host) });
    return model.summary;
  },
  next: (answers) => model.next(answers),
  async score(file) {
    const expected = model.summary.slots.flatMap(({ columns }) => columns);
    const table = await readCaseTable(blobSource(file.name, file), expected);
    const results = await model.score(table);
    scored = table;
    return {
      csv: await model.scoreAsCsv(table, results),
      rows: results.length,
      positives: sum(results.map(({ prediction }) => prediction)),
      meanCost: mean(results.map(({ cost }) => cost)),
      notices: [...table.notices, ...model.noticesOn(table)],
    };
  },
  stepThrough: (row) => model.stepThrough(scored, row),
});
