import '../testing.ts';
import { expect, it } from 'vitest';
import { PRESETS } from '../../methods/registry.ts';
import { presetLayer } from '../../runs/config/layers.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { ask, stop, useAsking } from './asking.ts';
import { exampleSource, inheritedFor, modelsOf } from './form.ts';

const formOf = (preset: string, values = {}) => resolveConfig([presetLayer(preset), { source: 'test', values }]).config;

it.each(['starter-rlpr', 'starter-rosa', 'starter-evo-pi'])(
  'takes the examples of %s from its own cases',
  async (preset) => {
    const form = formOf(preset);
    const inherited = await inheritedFor({ model: form.model_name_or_path, form });
    const chosenForAnother = { dataset: 'starter', inPlaceOf: 'starter:animals' };
    expect(exampleSource(chosenForAnother, { inherited })).toBe(PRESETS[preset].values.dataset_name);
    expect(exampleSource({ dataset: 'mine.csv', inPlaceOf: form.dataset_name }, { inherited })).toBe('mine.csv');
  },
);

it('offers no clinic case for a model whose own data is not here', async () => {
  const form = formOf('starter-rlpr', { dataset_name: 'gone.csv' });
  expect(exampleSource({}, { inherited: await inheritedFor({ model: form.model_name_or_path, form }) })).toBe(
    'gone.csv',
  );
});

it("leaves a deleted run's model for the newest that is left, and keeps half a Hub id", () => {
  const runs = [{ config: formOf('starter'), checkpoints: [{ model: 'kept/final' }] }] as unknown as RunSummary[];
  const chosen = { model: 'gone/final', other: 'gone/checkpoint-2', base: 'tiny' };
  expect(modelsOf(chosen, runs)).toEqual({ model: 'kept/final' });
  expect(modelsOf(chosen, undefined)).toEqual(chosen);
  expect(modelsOf({ model: 'Qwen/Qw' }, runs).model).toBe('Qwen/Qw');
});

it("shows no earlier question's answers for one that was stopped at once", async () => {
  useAsking.setState({ status: 'answered', answers: { sides: [], gpuBytes: 0 } });
  const asking = ask({ model: 'starter' });
  stop();
  await asking;
  expect(useAsking.getState()).toMatchObject({ status: 'stopped', answers: undefined });
});
