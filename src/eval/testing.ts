/** Builders that this folder's tests share. */
import { SCORING_REVISION, type EvalStore, type EvaluatedRow, type ModelRun, type ModelSetUp } from './types.ts';

export interface RowToScore extends Partial<Omit<EvaluatedRow, 'outputs'>> {
  readonly answers: readonly string[];
  readonly outputs: readonly string[];
}

/** Three answers with confidences, unless `settings` says otherwise. Every output is ten tokens long. */
export function runOf(settings: Partial<ModelSetUp>, rows: readonly RowToScore[]): ModelRun {
  return {
    setUp: {
      ...{ name: 'm', model: 'm', key: '', rowCount: rows.length, systemPrompt: '', grammar: 'off' },
      ...{ pattern: 'multi_answer_no_analysis', candidates: 3, strict: true, checkFn: 'confidence_verifier' },
      revision: SCORING_REVISION,
      ...{ samples: rows[0].outputs.length, temperature: 1, maxTokens: 10, seed: 0, followUps: [], judge: null },
      ...{ passK: [], inherited: [], notices: [] },
      ...settings,
    },
    rows: rows.map((row, index) => ({
      ...{ index, id: index, problem: `prompt ${index}`, prompt: '' },
      ...row,
      outputs: row.outputs.map((text) => ({ text, appended: '', tokens: 10, truncated: false, needed: [] })),
    })),
  };
}

/** Rows pass through JSON, as they do on a disk. */
export function memoryStore(): EvalStore {
  const batches = new Map<string, string[]>();
  return {
    rows: (key) => Promise.resolve((batches.get(key) ?? []).flatMap((batch) => JSON.parse(batch) as EvaluatedRow[])),
    append: (key, rows) => Promise.resolve(void batches.set(key, [...(batches.get(key) ?? []), JSON.stringify(rows)])),
    clear: (key) => Promise.resolve(void batches.delete(key)),
  };
}
