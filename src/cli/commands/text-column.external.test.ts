import Papa from 'papaparse';
import { expect, it } from 'vitest';
import { notesTable } from '../../methods/verifiable-rl/tables/testing.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();

it('a text column, embedded by all-MiniLM-L6-v2, tells the label in words that training never saw', async () => {
  workspace.write('train.csv', Papa.unparse(notesTable('train')));
  workspace.write('test.csv', Papa.unparse(notesTable('test')));
  const values = {
    dataset_name: 'train.csv',
    eval_dataset_name: 'test.csv',
    max_steps: 10,
    vrl_compare: false,
    vrl_device: 'cpu',
  };
  await workspace.succeeds(['train', '--preset', 'verifiable-rl', '--output', 'run', ...overrides(values)]);
  await workspace.succeeds(['eval', '--model', 'run', '--output', 'scores']);
  expect(JSON.parse(workspace.text('scores/metrics.json')).run.auroc).toBeGreaterThan(0.9);
});
