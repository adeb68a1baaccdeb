import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { indices } from '../../../base/lists.ts';
import { memoryFile } from '../../../data/testing.ts';
import { refusalOf } from '../../../model/testing/refusal.ts';
import { costOf, slotsIn } from '../cases.ts';
import { resolveConfig } from '../config.ts';
import type { CaseTable } from '../types.ts';
import { rankedSets } from './baselines.ts';
import { CLINIC_SLOTS, clinicTable } from './clinic.ts';
import { encode, fitEncoding, type Embed } from './encoding.ts';
import { prepare, type RunInputs } from './prepare.ts';
import { profileTable } from './profile.ts';
import { bestF05Threshold, qualityOf } from './quality.ts';
import { readCaseTable } from './read.ts';
import { defaultSlots, readSlotsFile, slotsFileText } from './slots-file.ts';

const SEEDED = { seed: 8 };
const CLINIC = clinicTable(100);
const columnOf = (...cells: string[]): CaseTable => ({
  name: 't.csv',
  columns: ['x'],
  rows: cells.map((cell) => [cell]),
});

function clinicWith(column: string, cellOf: (isIll: boolean, row: number) => string): CaseTable {
  const rows = CLINIC.rows.map((row, index) => [cellOf(row.at(-1) === 'yes', index), ...row]);
  return { ...CLINIC, columns: [column, ...CLINIC.columns], rows };
}

describe('reading', () => {
  const rowsIn = async (text: string): Promise<unknown> => (await readCaseTable(memoryFile('t.csv', text))).rows;

  it('writes numbers plainly, and settles a doubtful column by the others', async () => {
    expect(await rowsIn('a;b;c\n0,5;1.250;x\n?;2;y\n')).toEqual([
      ['0.5', '1250', 'x'],
      ['?', '2', 'y'],
    ]);
    expect(await rowsIn('a,b\n0.5,"1,250"\n1.0,1.125\n')).toEqual([
      ['0.5', '1250'],
      ['1', '1.125'],
    ]);
  });

  it('names the line of a row or a number that cannot be read', async () => {
    expect(await refusalOf(() => rowsIn('a,b\n1,2\n3,4\n5,6,7\n'))).toContain('t.csv, line 4: has 3 cells');
    const doubtful = await readCaseTable(memoryFile('t.csv', 'a;b\n1;x\n1,250;y\n'));
    expect(await refusalOf(() => fitEncoding(doubtful, 'a', Uint8Array.of(0, 1)))).toContain(
      't.csv, line 3: "a" holds numbers, and "1,250" is not clearly one',
    );
  });
});

describe('a profile', () => {
  it('finds the kinds, the label and the id, and makes slots of the rest', () => {
    const profile = profileTable(clinicWith('note', (_, row) => `seen in room ${row} today`));
    expect(profile).toMatchObject({ label: 'admit', positive: 'yes', rows: 100 });
    expect(profile.columns.slice(0, 4).map(({ kind }) => kind)).toEqual(['text', 'category', 'category', 'numeric']);
    expect(profile.columns.flatMap(({ name, flag }) => (flag ? [[name, flag.kind]] : []))).toEqual([
      ['patient_id', 'id'],
    ]);
    expect(defaultSlots(profile).map(({ name }) => name)).toEqual(['note', ...CLINIC.columns.slice(1, -1)]);
  });

  it.each<[string, (isIll: boolean, row: number) => string, string]>([
    ['ward', (isIll, row) => (isIll ? 'acute' : `home ${row % 2}`), 'Its value alone tells "admit" in every row'],
    ['bill', (isIll, row) => String(row * 1.5 + (isIll ? 1000 : 0)), 'One cut-off on it tells'],
    ['bed', (isIll, row) => (isIll ? `B${row}` : 'N/A'), 'Whether it is filled in tells'],
    ['n', (_, row) => String(row + 500), 'It counts the rows'],
    ['site', () => 'north', 'the same in every row'],
  ])('flags %s', (column, cellOf, reason) => {
    expect(profileTable(clinicWith(column, cellOf)).columns[0].flag?.reason).toContain(reason);
  });
});

describe('a slots file', () => {
  it('reads back what is written, and takes a lone column and no cost', async () => {
    expect(await readSlotsFile(memoryFile('s.json', slotsFileText(CLINIC_SLOTS)))).toEqual(CLINIC_SLOTS);
    expect(await readSlotsFile(memoryFile('s.json', '\uFEFF[{"name": "a", "columns": "x"}]'))).toEqual([
      { name: 'a', columns: ['x'], cost: 1 },
    ]);
  });

  it.each([
    ['{}', 'expected a list of slots'],
    ['[{"name": "a", "columns": ["x"], "costs": 2}]', '"costs"'],
    ['[{"name": "a", "columns": ["x"], "cost": -2}]', 'a number of at least 0'],
    ['[{"name": "stop", "columns": ["x"]}]', 'Rename it'],
    [
      '[{"name": "a", "columns": ["x"]}, {"name": "b", "columns": ["x"]}]',
      'column "x" is in slot "a", and again in "b"',
    ],
  ])('refuses %s', async (text, message) => {
    expect(await refusalOf(() => readSlotsFile(memoryFile('s.json', text)))).toContain(message);
  });
});

describe('an encoding', () => {
  const encoded = async (train: CaseTable, table: CaseTable, embed?: Embed): Promise<number[]> => [
    ...(await encode(
      table,
      [
        await fitEncoding(
          train,
          'x',
          Uint8Array.from(train.rows, (_, row) => row % 2),
          embed,
        ),
      ],
      embed,
    )),
  ];

  it('gives a category a feature, an unseen one none, and a missing cell its mark', async () => {
    expect(await encoded(columnOf('b', 'a', 'A', '?'), columnOf(' a', 'B', 'c', ''))).toEqual([
      1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1,
    ]);
  });

  it('marks the side of the cut that best separates the classes', async () => {
    const features = await encoded(columnOf('1', '8', '2', '9', '4', '6'), columnOf('4.9', '5.1', ''));
    expect([features[1], features[3], features[5]]).toEqual([-1, 1, 0]);
  });

  it('keeps the order of numbers, within bounds, whatever the outliers', async () => {
    const numbers = fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }), { minLength: 1, maxLength: 200 });
    const property = fc.asyncProperty(numbers, numbers, async (train, others) => {
      const features = await encoded(
        columnOf(...train.map(String)),
        columnOf(...others.toSorted((a, b) => a - b).map(String)),
      );
      const ranks = features.filter((_, at) => at % (features.length / others.length) === 0);
      expect(ranks).toEqual(ranks.toSorted((a, b) => a - b));
      expect(features.every((feature) => Math.abs(feature) < 4)).toBe(true);
    });
    await fc.assert(property, SEEDED);
  });

  it("centres a text's embedding, and needs an embedding model of the same width", async () => {
    const texts = columnOf('a b c', 'a b c d e', '');
    const embed: Embed = (all) => Promise.resolve(all.map(({ length }) => Float32Array.of(length, 3)));
    expect(await encoded(texts, texts, embed)).toEqual([-1, 0, 0, 1, 0, 0, 0, 0, 1]);
    expect(await refusalOf(() => encoded(texts, texts))).toContain('needs an embedding model');
    const encoding = await fitEncoding(texts, 'x', new Uint8Array(3), embed);
    expect(
      await refusalOf(() => encode(texts, [encoding], (all) => Promise.resolve(all.map(() => Float32Array.of(1))))),
    ).toContain('did not give 2');
  });
});

describe('preparing a run', () => {
  it('fits on training rows alone, and embeds each text once', async () => {
    const train = clinicWith('note', (_, row) => `seen in room ${row}`);
    const embed = vi.fn<Embed>((texts) => Promise.resolve(texts.map((text) => Float32Array.of(text.length, 1))));
    const heldOut = {
      ...train,
      rows: train.rows
        .slice(0, 9)
        .with(0, train.rows[0].with(2, 'rash'))
        .map((row) => row.with(3, '101')),
    };
    const [first, second] = [await prepare({ train, heldOut, embed }), await prepare({ train, heldOut: train, embed })];
    expect(first.encoder).toEqual(second.encoder);
    expect(embed.mock.calls.map(([texts]) => texts.length)).toEqual([100, 100]);
  });

  it('holds out a share of each class, and says what it assumed and left out', async () => {
    const rows = [...CLINIC.rows, CLINIC.rows[0].with(-1, '')];
    const { train, heldOut, notices } = await prepare({ train: { ...CLINIC, rows } });
    const [kept, held] = [train, heldOut].map(({ labels }) => labels.filter(Boolean).length);
    expect([train.count + heldOut.count, held]).toEqual([100, Math.round(0.2 * (kept + held))]);
    expect(notices.join('\n')).toMatch(
      /whether "admit" is "yes".*\n.*1 of its rows have no label.*\n"patient_id" is left out/,
    );
  });

  it('turns the cost of each error into rewards and the threshold at which they break even', async () => {
    const settings = { false_positive_cost: 100, false_negative_cost: 300, positive: 'NO' };
    const { config, objective, encoder } = await prepare({ train: CLINIC, slots: CLINIC_SLOTS, settings });
    expect(config).toMatchObject({
      reward_fp: -100,
      reward_fn: -300,
      reward_tp: 0,
      predict_threshold: 0.25,
      tau_info: 27.5,
    });
    expect([objective, encoder.label]).toEqual(['costs', { column: 'admit', positive: 'no', negative: 'yes' }]);
    expect((await prepare({ train: CLINIC, settings: { objective: 'rewards' } })).config).toEqual(resolveConfig());
  });

  it.each<[Partial<RunInputs>, string]>([
    [{ settings: { label: 'outcome' } }, 'there is no column "outcome". It has "patient_id"'],
    [{ settings: { label: 'complaint' } }, 'Say which value is the positive one'],
    [{ settings: { reward_fp: -2 } }, 'reward_fp would have no effect'],
    [{ settings: { objective: 'rewards', false_negative_cost: 9 } }, 'false_negative_cost would have no effect'],
    [{ settings: { held_out_share: 0.5 }, heldOut: CLINIC }, 'held_out_share would have no effect'],
    [{ settings: { n_iterations: 4, max_updates: 9 } }, 'n_iterations would have no effect'],
    [{ settings: { policy_hidden: 1e6 } }, 'policy_hidden is 1,000,000, but can be at most 4,096'],
    [{ settings: { train_epochs: 1e9 } }, 'at most 1,000'],
    [{ settings: { n_rollouts: 1e6 } }, 'at most 8,000,000 queries'],
    [{ settings: { max_steps: 1000, max_depth: 1000 } }, 'at most 8,000,000 queries'],
    [{ settings: { positive: 'maybe' } }, '"maybe", is not among them'],
    [{ slots: [{ name: 'all', columns: ['age', 'Admit'], cost: 1 }] }, 'holds the label'],
    [
      { heldOut: { ...CLINIC, rows: [CLINIC.rows[0].with(-1, '1')] } },
      'row 1: "admit" is "1", and in training it was "yes" or "no"',
    ],
  ])('refuses what it cannot use (%#)', async (inputs, message) => {
    expect(await refusalOf(() => prepare({ train: CLINIC, ...inputs }))).toContain(message);
  });
});

describe('baselines', () => {
  it('scores F0.5 from precision and recall', () => {
    const quality = qualityOf([0.9, 0.5, 0.6, 0.1, 0.2, 0.3], Uint8Array.of(1, 1, 0, 1, 1, 0), 0.5, resolveConfig());
    expect(quality).toMatchObject({ precision: 2 / 3, recall: 0.5, f05: 0.625, errorCost: (16 + 2 * 4.25) / 6 });
  });

  it('finds a threshold that no other beats', () => {
    const property = fc.property(fc.array(fc.tuple(fc.nat(10), fc.nat(1)), { minLength: 1 }), (rows) => {
      const [probabilities, labels] = [
        rows.map(([tenths]) => tenths / 10),
        Uint8Array.from(rows, ([, label]) => label),
      ];
      const scoreAt = (threshold: number): number => qualityOf(probabilities, labels, threshold, resolveConfig()).f05;
      expect(scoreAt(bestF05Threshold(probabilities, labels))).toBe(Math.max(...probabilities.map(scoreAt)));
    });
    fc.assert(property, SEEDED);
  });

  it.each([5, 30])('finds two cheap slots that beat a dear one, among %i, within the budget', async (slotCount) => {
    const costs = indices(slotCount).map((slot) => (slot === 0 ? 4 : 2));
    const worth = indices(slotCount).map((slot) => [5, 0, 3, 0, 3][slot] ?? 0);
    const ranked = await rankedSets(costs, 4, (mask) => Promise.resolve(costOf(mask, worth)));
    expect(ranked.slice(0, 2).map(slotsIn)).toEqual([[2, 4], [0]]);
    expect(ranked.every((mask) => costOf(mask, costs) <= 4)).toBe(true);
  });
});

describe('awkward tables', () => {
  const read = (text: string) => readCaseTable(memoryFile('awkward.csv', text));
  const SIGNS =
    'id;amount;2020;label\n555 123 456;1.950;1;+\n555 123 457;2.050;2;-\n555 123 458;2.100;4;+\n555 123 459;1.100;3;-\n';

  it('finds a header with a number in it, keeps cells as written, and says how it read a doubtful point', async () => {
    const { columns, rows, written, doubts } = await read(SIGNS);
    expect(columns.toSorted()).toEqual(['2020', 'amount', 'id', 'label']);
    const id = columns.indexOf('id');
    expect([rows[0][id], written![0][id]]).toEqual(['555123456', '555 123 456']);
    expect(doubts?.get('amount')).toContain('"1.950" is read as a decimal');
  });

  it('predicts + against -, and says when the held-out rows are the training rows', async () => {
    const train = await read(SIGNS);
    const prepared = await prepare({
      train,
      heldOut: train,
      settings: { min_queries: 1 },
      slots: [{ name: 'amount', columns: ['amount'], cost: 1 }],
    });
    expect([...prepared.train.labels]).toEqual([1, 0, 1, 0]);
    expect(prepared.notices.join()).toContain('4 of 4 held-out rows are also training rows');
  });
});
