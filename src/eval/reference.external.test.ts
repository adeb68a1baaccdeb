/** The plain names against the results of the paper's code, and the sound metrics against scikit-learn. */
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { blobSource } from '../base/bytes.ts';
import { Random } from '../base/random.ts';
import { runPython } from '../model/testing/python.ts';
import { pairsText } from '../tasks/tagged/testing.ts';
import { rowIdOf } from './batch.ts';
import { findUnbound } from './binding.ts';
import { readEvalFile } from './config.ts';
import { metricsOf, rowRecords } from './files.ts';
import { numberedConfidence, scalarConfidence } from './reading.ts';
import { summarise } from './summary.ts';
import { runOf } from './testing.ts';
import type { EvalPattern } from './types.ts';

interface Vectors {
  eval_cases: {
    id: string;
    name: string;
    format_pattern: EvalPattern;
    n: number;
    pass_k_vals: number[];
    rows: { golds: string[]; outputs: string[] }[];
    metrics: Record<string, number | null>;
    columns: Record<string, unknown[]>;
  }[];
  confidence_parsing: { text: string; eval_numbered: number | null; eval_unnumbered: [number, number] }[];
  row_id: { text: string; id: number }[];
}

const shared = (path: string): string => readFileSync(new URL(`../../../shared/${path}`, import.meta.url), 'utf8');
const vectors = JSON.parse(shared('vectors/multi-answer.json')) as Vectors;
const near = (value: number | null): unknown => (value === null ? null : expect.closeTo(value, 9));

describe('with strict_scoring false', () => {
  it.each(vectors.eval_cases)("gives the paper's metrics and columns for $id", (each) => {
    const { name, format_pattern: pattern, n: samples, pass_k_vals: passK, metrics, columns } = each;
    const rows = each.rows.map(({ golds, outputs }) => ({ answers: golds, outputs }));
    const runs = [runOf({ name, pattern, samples, passK, strict: false }, rows)];
    const results = summarise(runs, { resamples: 0 });

    expect(Object.keys(results[0].scores!.upstream).sort()).toEqual(Object.keys(metrics).sort());
    for (const [key, value] of Object.entries(metrics)) expect(metricsOf(results[0])[key], key).toEqual(near(value));
    const records = [...rowRecords(runs)];
    for (const [column, cells] of Object.entries(columns)) {
      expect(
        records.map((record) => record[column]),
        column,
      ).toEqual(cells);
    }
  });
});

it.each(vectors.confidence_parsing)('reads the confidence $text', ({ text, eval_numbered, eval_unnumbered }) => {
  const scalar = scalarConfidence(text);
  expect(numberedConfidence(text) ?? null).toBe(eval_numbered);
  expect([Number(scalar !== undefined), scalar ?? 0]).toEqual(eval_unnumbered);
});

it.each(vectors.row_id)('gives $text its id', async ({ text, id }) => {
  expect(await rowIdOf(text)).toBe(id);
});

it.each([
  ['rlcr_multi.json', 'multi_answer'],
  ['rlvr_multi.json', 'multi_answer_rlvr'],
])('loads %s unchanged, and asks for its model', async (file, format_pattern) => {
  const { config } = await readEvalFile(blobSource(file, new Blob([shared(`configs/${file}`)])));
  expect(config.shared).toMatchObject({ split: 'test', sample_size: 5000, hash_key: 'problem' });
  expect(config.models).toMatchObject([
    { format_pattern, num_candidates: 3, max_tokens: 1536, vllm_task: ['ans_at_end', 'confidence_at_end'] },
  ]);
  expect(await findUnbound(config, { model: () => true, dataset: () => true })).toMatchObject([{ kind: 'model' }]);
});

interface Forecast {
  readonly confidence: number;
  readonly correct: boolean;
  readonly position: number;
}

type Scored = Record<'brier' | 'skill' | 'auroc' | 'ece' | 'rank_constant_brier', number> &
  Record<'bin_accuracy' | 'bin_confidence', number[]>;

it("gives scikit-learn's Brier score, skill, AUROC and calibration curve", async () => {
  const random = new Random(7);
  // Levels repeat, for ties. None is on a bin's edge, which scikit-learn closes on the other side than the paper does.
  const draw = (position: number): Forecast => {
    const confidence = (random.integer(40) + 0.5) / 40 / (position + 1);
    return { confidence, correct: random.next() < 0.1 + 0.6 * confidence, position };
  };
  const sets = Array.from({ length: 400 }, () => [0, 1, 2].map(draw));
  const rows = sets.map((set) => ({
    answers: ['right 0', 'right 1', 'right 2'],
    outputs: [
      pairsText(
        ...set.map((each) => [`${each.correct ? 'right' : 'wrong'} ${each.position}`, each.confidence] as const),
      ),
      'An unparsable output gives no pairs.',
    ],
  }));
  const tops = sets.map((set) => set.toSorted((a, b) => b.confidence - a.confidence)[0]);
  const wholes = sets.map((set) => ({
    confidence: 1 - set.reduce((product, { confidence }) => product * (1 - confidence), 1),
    correct: set.some(({ correct }) => correct),
    position: 0,
  }));
  const input = [sets.flat(), tops, wholes].map((forecasts) => ({
    confidences: forecasts.map(({ confidence }) => confidence),
    outcomes: forecasts.map(({ correct }) => Number(correct)),
    positions: forecasts.map(({ position }) => position),
  }));
  const [all, top, whole] = JSON.parse(await runPython('score_forecasts.py', [], JSON.stringify(input))) as Scored[];

  const results = summarise([runOf({}, rows)], { resamples: 0 });
  expect(metricsOf(results[0])).toMatchObject({
    format_rate: 0.5,
    candidate_brier: near(all.brier),
    brier_skill: near(all.skill),
    candidate_auroc: near(all.auroc),
    candidate_ece: near(all.ece),
    rank_constant_brier: near(all.rank_constant_brier),
    top1_ece: near(top.ece),
    set_ece: near(whole.ece),
  });
  const bins = results[0].scores!.detail.reliability;
  expect(bins.map(({ accuracy }) => accuracy)).toEqual(all.bin_accuracy.map(near));
  expect(bins.map(({ confidence }) => confidence)).toEqual(all.bin_confidence.map(near));
});
