import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import Papa from 'papaparse';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { CLINIC_SLOTS, clinicTable } from '../../methods/verifiable-rl/tables/clinic.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const csv = ({ columns, rows }, keep = columns.length) =>
  Papa.unparse([columns, ...rows].map((row) => row.slice(0, keep)));
const train = (output, values = {}) => [
  ...['train', '--preset', 'verifiable-rl', '--output', output],
  ...overrides({
    dataset_name: 'train.csv',
    eval_dataset_name: 'test.csv',
    vrl_label: 'admit',
    vrl_slots: 'clinic.slots.json',
    vrl_pretrain_epochs: 5,
    vrl_compare: false,
    vrl_device: 'cpu',
    max_steps: 4,
    save_steps: 2,
    ...values,
  }),
];

beforeAll(async () => {
  workspace.write('train.csv', csv(clinicTable(200)));
  workspace.write('test.csv', csv(clinicTable(80, 1000)));
  workspace.write('new.csv', csv(clinicTable(80, 1000), 9));
  workspace.write('clinic.slots.json', JSON.stringify(CLINIC_SLOTS));
  await workspace.succeeds(train('run'));
});

it('resumes exactly', async () => {
  cpSync(workspace.path('run'), workspace.path('copy'), { recursive: true });
  for (const name of ['final', 'checkpoint-4']) rmSync(workspace.path(`copy/${name}`), { recursive: true });
  await workspace.succeeds(['train', '--output', 'copy', '--resume']);
  for (const file of ['metrics.jsonl', 'final/policy.safetensors', 'final/classifier.safetensors']) {
    expect(readFileSync(workspace.path(`copy/${file}`)).equals(readFileSync(workspace.path(`run/${file}`))), file).toBe(
      true,
    );
  }
});

it('scores the held-out file as the run did, and an export gives the same rows without their labels', async () => {
  await workspace.succeeds(['eval', '--model', 'run', '--output', 'scores']);
  const { eval_f05, eval_mean_cost } = workspace.jsonl('run/metrics.jsonl').at(-1);
  expect(eval_mean_cost).toBeGreaterThan(0);
  expect(JSON.parse(workspace.text('scores/metrics.json')).run).toMatchObject({ eval_f05, eval_mean_cost });

  await workspace.succeeds(['export', '--run', 'run', '--format', 'merged', '--output', 'export']);
  await workspace.succeeds(['eval', '--model', 'export', '--dataset', 'new.csv', '--output', 'new']);
  const [labelled, unlabelled] = ['scores', 'new'].map((folder) =>
    Papa.parse<string[]>(workspace.text(`${folder}/rows.csv`).trim()).data.map((row) => row.slice(-4)),
  );
  expect(unlabelled[0]).toEqual(['probability', 'prediction', 'path', 'cost']);
  expect(unlabelled).toHaveLength(81);
  expect(unlabelled).toEqual(labelled);
  const { training_rows: hashes, ...shared } = JSON.parse(workspace.text('run/final/table.json'));
  expect([hashes.length > 0, JSON.parse(workspace.text('export/table.json'))]).toEqual([true, shared]);
});

it('knows the training rows in a file of another name, and scores the others apart', async () => {
  const { columns, rows } = clinicTable(80, 1000);
  workspace.write('mixed.csv', csv({ columns, rows: [...clinicTable(200).rows.slice(0, 30), ...rows] }));
  await workspace.succeeds(['eval', '--model', 'run', '--dataset', 'mixed.csv', '--output', 'mixed']);
  expect(JSON.parse(workspace.text('mixed/metrics.json')).run).toMatchObject({
    training_rows: 30,
    'new_rows/f05': workspace.jsonl('run/metrics.jsonl').at(-1).eval_f05,
  });
});

it('names a setting that is refused by its key', async () => {
  await workspace.refuses(train('huge', { vrl_n_rollouts: 1e7 }), /vrl_n_rollouts x vrl_max_depth .* at most/);
});

it('keeps a column that is named by a number in its place', async () => {
  const { columns, rows } = clinicTable(3);
  workspace.write('years.csv', csv({ columns: [...columns, '2024'], rows: rows.map((row) => [...row, 'x']) }));
  await workspace.succeeds(['eval', '--model', 'run', '--dataset', 'years.csv', '--output', 'years']);
  const [header, first] = Papa.parse<string[]>(workspace.text('years/rows.csv')).data.map((row) => row.slice(0, -4));
  expect([header, first]).toEqual([
    [...columns, '2024'],
    [...rows[0], 'x'],
  ]);
});

it('saves its place when the supervisor goes away, and resumes from there as if it had not', async () => {
  let isAway = (): boolean => false;
  const server = await serveJudge(() => (isAway() ? { status: 401 } : 'no idea'));
  onTestFinished(() => server.close());
  const values = { vrl_supervisor: 'm', vrl_supervisor_url: server.baseUrl, max_steps: 2, save_steps: 100 };
  await workspace.succeeds(train('straight', values));

  isAway = () =>
    existsSync(workspace.path('away/metrics.jsonl')) && /"step":1\b/.test(workspace.text('away/metrics.jsonl'));
  await workspace.refuses(train('away', values), /401/);
  expect(existsSync(workspace.path('away/checkpoint-1'))).toBe(true);
  isAway = () => false;
  await workspace.succeeds(['train', '--output', 'away', '--resume']);
  expect(workspace.text('away/metrics.jsonl')).toBe(workspace.text('straight/metrics.jsonl'));
});

it('names a column that the table lacks', async () => {
  await workspace.refuses(train('bad', { vrl_label: 'admitted' }), /train\.csv.*"admitted"/);
});
