import Papa from 'papaparse';
import { describe, expect, it, vi } from 'vitest';
import { sum } from '../../../base/statistics.ts';
import { filesOf, folderOf, withKeys, withTensors } from '../../../model/testing/folders.ts';
import { refusalOf } from '../../../model/testing/refusal.ts';
import { VerifiableRL } from '../model.ts';
import { briefRun, eventsOf } from '../testing.ts';
import { CLINIC_SLOTS, clinicTable } from './clinic.ts';
import { flowOf } from './evaluation.ts';
import { TableRun } from './run.ts';
import { TableModel } from './table-model.ts';

const INPUTS = briefRun({ predict_min_queries: 2 });
const run = await TableRun.open(INPUTS);
const steps = (await eventsOf(run)).filter((event) => event.type === 'step');
const [model, checkpoint] = [await run.model(), await folderOf(await run.checkpoint())];
const { columns, rows } = clinicTable(12, 1000);
const UNLABELLED = {
  name: 'new.csv',
  columns: columns.slice(0, -1).reverse(),
  rows: rows.map((row) => row.slice(0, -1).reverse()),
};

describe('a run', () => {
  it('reports each update, and held-out scores at the start, on schedule and at the end', async () => {
    expect(steps.map(({ step }) => step)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
    expect(steps.filter(({ metrics }) => 'eval_f05' in metrics).map(({ step }) => step)).toEqual([0, 3, 6, 8]);
    expect(Object.keys(steps[8].metrics)).toEqual(
      expect.arrayContaining([
        'reward',
        'policy_loss',
        'eval_mean_cost',
        'eval_mean_slots',
        'eval_recall',
        'eval_brier',
        'eval_ece',
      ]),
    );
    expect(structuredClone(steps)).toEqual(steps);
    expect(await model.evaluate(run.heldOut)).toEqual(steps[8].evaluation);
  });

  it('can be made longer, and in no other way changed', async () => {
    const longer = await TableRun.open(briefRun({ predict_min_queries: 2, max_updates: 9 }), filesOf(checkpoint));
    expect(await eventsOf(longer)).toMatchObject([{ step: 9 }]);
    const refusal = (inputs: typeof INPUTS, folder = checkpoint): Promise<string> =>
      refusalOf(() => TableRun.open(inputs, filesOf(folder)));
    expect(await refusal(briefRun())).toContain('predict_min_queries was 2, not 1');
    expect(await refusal({ ...INPUTS, train: clinicTable(70, 2) })).toContain('the rows or the slots have changed');
    expect(await refusal(INPUTS, withKeys(checkpoint, 'checkpoint.json', { format_version: 2 }))).toContain('newer');
    const damaged = await withTensors(checkpoint, 'optimizer.safetensors', (tensors) => tensors.delete('policy.mean'));
    expect(await refusal(INPUTS, damaged)).toContain('policy.mean is absent');
  });

  it('shows a supervisor the cells of revealed slots only', async () => {
    const prefer = vi.fn((_observed: ReadonlySet<string>, _available: readonly string[], _profile: string) => null);
    await eventsOf(
      await TableRun.open({ ...briefRun({ max_updates: 1, uncertain_delta: 1 }), supervisor: { prefer } }),
    );
    expect(prefer.mock.calls.some(([, , profile]) => /interview: complaint = .+; age = \d+/.test(profile))).toBe(true);
    for (const [observed, , profile] of prefer.mock.calls)
      expect(profile.match(/^[^:]+/gm) ?? []).toEqual([...observed]);
  });

  it('compares with all slots, a random policy and a fixed set of no greater cost', async () => {
    const { policy, allSlots, bestFixed, random } = await run.compare({ finalists: 1 });
    expect([policy.f05, policy.meanCost]).toEqual([steps[8].metrics.eval_f05, steps[8].metrics.eval_mean_cost]);
    expect([allSlots.meanCost, allSlots.meanSlots]).toEqual([165, 6]);
    expect(bestFixed.meanCost).toBeLessThanOrEqual(policy.meanCost);
    expect(random.meanSlots).toBeGreaterThanOrEqual(2);
  });
});

describe('a table model', () => {
  it('scores unlabelled rows alike after it is saved, and loads from a checkpoint or as a plain model', async () => {
    const [results, saved] = [await model.score(UNLABELLED), await folderOf(model.save())];
    for (const folder of [saved, checkpoint]) {
      expect(await (await TableModel.load(filesOf(folder))).score({ name: 'new.csv', columns, rows })).toEqual(results);
    }
    expect((await VerifiableRL.load(filesOf(saved))).config.predict_threshold).toBe(model.summary.threshold);
    expect(await refusalOf(() => TableModel.load(filesOf(withKeys(saved, 'table.json', { slots: [] }))))).toContain(
      'are not those of',
    );
    expect(await refusalOf(() => model.score({ ...UNLABELLED, columns: ['age'] }))).toContain(
      'new.csv: there is no column "complaint"',
    );
  });

  it('writes a CSV that a spreadsheet will not run', async () => {
    const table = {
      ...UNLABELLED,
      columns: ['cost', 'change', ...UNLABELLED.columns],
      rows: [['=1+1', '-2.5', ...UNLABELLED.rows[0]]],
    };
    const [result] = await model.score(table);
    const { data } = Papa.parse<Record<string, string>>(await model.scoreAsCsv(table), {
      header: true,
      skipEmptyLines: true,
    });
    expect(data).toMatchObject([
      {
        cost: "'=1+1",
        change: '-2.5',
        prediction: ['no', 'yes'][result.prediction],
        path: result.decisionPath.join(' > '),
        model_cost: String(result.cost),
      },
    ]);
    expect(Number(data[0].probability)).toBeCloseTo(result.probability, 5);
  });

  it('asks for the slots that it would reveal, with the probabilities of its step-through', async () => {
    for (const row of [0, 1, 2]) {
      const { prior, reveals, probability, cost } = await model.stepThrough(UNLABELLED, row);
      const answers: Record<string, string> = {};
      let before = prior;
      for (const reveal of reveals) {
        const next = await model.next(answers);
        expect(next).toMatchObject({ probability: expect.closeTo(before, 6), ask: { slot: reveal.slot } });
        expect(next.ask?.questions.map(({ column }) => column)).toEqual(
          CLINIC_SLOTS.find(({ name }) => name === reveal.slot)?.columns,
        );
        for (const { column, value } of reveal.cells) answers[column] = value;
        before = reveal.probability;
      }
      expect(await model.next(answers)).toEqual({
        probability: expect.closeTo(probability, 6),
        prediction: expect.any(Number),
        cost,
      });
      expect(reveals.at(-1)).toMatchObject({ probability: expect.closeTo(probability, 6), costSoFar: cost });
    }
  });
});

it('gathers paths into a graph with no cycle, in which every row is kept', () => {
  const paths = ['ab', 'ab', 'ba', '', ...'cdefghi'];
  const results = paths.map(
    (path, row) =>
      ({
        slotsUsed: [...path],
        decisionPath: [],
        probability: 0,
        prediction: row % 2 ? 1 : 0,
        cost: path.length,
      }) as const,
  );
  const {
    nodes,
    links,
    paths: commonest,
  } = flowOf(results, { column: 'y', positive: 'ill', negative: 'well' }, new Uint8Array(11));
  expect(commonest[0]).toEqual({ slots: ['a', 'b'], count: 2, cost: 2, predictedPositive: 1, correct: 1, example: 0 });
  expect(nodes.filter(({ kind }) => kind !== 'slot').map(({ name, count }) => [name, count])).toEqual([
    ['start', 11],
    ['other slots', 3],
    ['well', 6],
    ['ill', 5],
  ]);
  expect(links.every(({ source, target }) => nodes[source].step < nodes[target].step)).toBe(true);
  nodes.forEach(({ kind, count }, node) => {
    const through = (end: 'source' | 'target'): number =>
      sum(links.filter((link) => link[end] === node).map((link) => link.count));
    expect([through('target'), through('source')]).toEqual([
      kind === 'start' ? 0 : count,
      /tive$/.test(kind) ? 0 : count,
    ]);
  });
});
