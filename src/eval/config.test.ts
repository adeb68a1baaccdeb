import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { InputError } from '../base/errors.ts';
import { packagePath } from '../cli/paths.ts';
import { memoryFile } from '../data/testing.ts';
import { PRESETS } from '../methods/registry.ts';
import { resolveConfig } from '../runs/config/resolve.ts';
import { evalConfigFor } from './checkpoint-config.ts';
import { parseEvalConfig, readEvalFile } from './config.ts';
import { bind } from './eval-json.ts';
import type { EvalConfig } from './types.ts';

const read = async (content: string | Uint8Array): Promise<EvalConfig> =>
  (await readEvalFile(memoryFile('e.json', content))).config;
const withEntry = (keys: string): string => `[\n{"dataset_name": "d"},\n{"name": "m", "model": "m",\n${keys}}\n]`;

it("gives the defaults of the paper's code, and reads a file that was edited by hand", async () => {
  const clean = await read(withEntry('"check_fn": "confidence_verifier"'));
  expect(clean.shared).toMatchObject({ split: 'test', hash_key: 'prompt', sample_size: null });
  expect(clean.models).toMatchObject([{ n: 1, temperature: 0, seed: 42, vllm_task: [] }]);
  const edited = `\uFEFF${withEntry('"check_fn": "confidence_verifier", // why not\n')}`.replaceAll('\n', '\r\n');
  expect(await read(Buffer.from(edited, 'utf16le'))).toEqual(clean);
});

it.each<[string, RegExp]>([
  [withEntry('"temprature": 1'), /^e\.json, line 4 \(model 1\): unknown key "temprature".*nearest is temperature/],
  [withEntry('"split": "test"'), /line 4.*belongs in the list's first object/],
  [withEntry('"n": 0'), /line 4.*n must be .*not 0/],
  [withEntry('"name": "again"'), /line 4: "name" is also set on line 3/],
  [withEntry('"fresh": True'), /line 4, column 10: .*JSON has true, false and null/],
  [withEntry('"vllm_task": ["gen_then_classify"]'), /gen_then_classify needs a separate classifier/],
  [withEntry('"check_fn_args": {"api_key": "x"}'), /"api_key" would put a secret/],
  ['{"name": "m"}', /is a list.*This is one object/],
  ['['.repeat(200_000), /nested more than 16 levels/],
  [' '.repeat(2 ** 20 + 1), /at most 1 MiB/],
])('refuses a faulty file (%#)', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

it('answers any JSON with a config or an InputError', () => {
  const keys = fc.constantFrom('name', 'model', 'n', 'check_fn', 'check_fn_args', 'vllm_task', 'held_out', 'split');
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.dictionary(keys, fc.jsonValue()), fc.jsonValue())), (json) => {
      try {
        expect(parseEvalConfig(json, 'e.json').models).toHaveLength(json.length - 1);
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

const EXAMPLES = readdirSync(packagePath('public/examples')).filter((name) => name.endsWith('.json'));

it.each(EXAMPLES)('reads the example %s with nothing to remark', async (name) => {
  expect((await read(readFileSync(packagePath(`public/examples/${name}`)))).notices).toEqual([]);
});

const LANGUAGE_PRESETS = Object.entries(PRESETS).filter(([name]) => name !== 'verifiable-rl');

it.each(LANGUAGE_PRESETS)('reads the config that is written for a checkpoint of %s', (source, { values }) => {
  const { config } = resolveConfig([{ source, values }]);
  const { models, notices } = parseEvalConfig(evalConfigFor('run/final', config), 'e.json');
  expect(notices).toEqual([]);
  expect(models.map(({ model }) => model)).toEqual([config.model_name_or_path, 'run/final']);
  expect(models[0]).toEqual({ ...models[1], name: 'base', model: config.model_name_or_path });
});

it.each([
  ['cases.jsonl', true],
  ['/elsewhere/cases.jsonl', true],
  ['data/other.jsonl', false],
])("keeps a run's held-out rows only while the data is its own file (%s)", (name, isKept) => {
  const { config } = resolveConfig([{ source: 'test', values: { dataset_name: 'data/cases.jsonl' } }]);
  const [shared] = bind(evalConfigFor('run/final', config), { kind: 'dataset' }, name);
  expect('held_out' in shared).toBe(isKept);
});
