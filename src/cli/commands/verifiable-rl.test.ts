import { cpSync, readFileSync, rmSync } from 'node:fs';
import Papa from 'papaparse';
import { beforeAll, expect, it } from 'vitest';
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
});

it('names a column that the table lacks', async () => {
  await workspace.refuses(train('bad', { vrl_label: 'admitted' }), /train\.csv.*"admitted"/);
});
