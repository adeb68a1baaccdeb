import { expect, it } from 'vitest';
import { nodeHost } from '../cli/host.ts';
import { STARTER_PROMPTS } from '../methods/presets.ts';
import { generatedSplits } from '../tasks/starters/generated.ts';
import { parseEvalConfig } from './config.ts';
import { runEvaluation, type RunnerOptions } from './run.ts';
import { memoryStore } from './testing.ts';
import type { ModelRun } from './types.ts';

const said: string[] = [];
const host = { ...nodeHost(), log: (text: string) => void said.push(text) };

const ENTRY = {
  ...{ name: 'm', model: 'starter', system_prompt: STARTER_PROMPTS.withConfidences, num_candidates: 3 },
  ...{ n: 16, temperature: 0.7, max_tokens: 32, check_fn: 'confidence_verifier' },
  check_fn_args: { format_pattern: 'multi_answer_no_analysis' },
};

async function evaluate(entry: object, options: Partial<RunnerOptions> = {}, rows = 5): Promise<ModelRun> {
  const [run] = await runEvaluation(host, {
    config: parseEvalConfig(
      [
        { sample_size: rows, hash_key: 'problem' },
        { ...ENTRY, ...entry },
      ],
      'test',
    ),
    dataset: generatedSplits('starter', 100).heldOut,
    ...options,
  });
  return JSON.parse(JSON.stringify(run)) as ModelRun;
}

it('ends alike whether or not it was stopped, and reuses rows only of the same work', async () => {
  const whole = await evaluate({});
  expect(new Set(whole.rows[0].outputs.map(({ text }) => text)).size).toBeGreaterThan(1);

  const [store, controller] = [memoryStore(), new AbortController()];
  await expect(evaluate({}, { store, signal: controller.signal, onRows: () => controller.abort() })).rejects.toThrow();
  expect(await evaluate({}, { store })).toEqual(whole);
  expect(said).toEqual(['m: 2 rows were already in the cache.']);
  expect((await evaluate({ seed: 1 }, { store })).rows).not.toEqual(whole.rows);
  expect((await evaluate({ fresh: true }, { store })).rows).toEqual(whole.rows);
  expect(said).toEqual(['m: 2 rows were already in the cache.']);
});

it('appends what each vllm_task asks for', async () => {
  const appendedBy = async (...tasks: string[]): Promise<string> =>
    (await evaluate({ n: 1, vllm_task: tasks }, {}, 1)).rows[0].outputs[0].appended;
  expect(await appendedBy('confidence_at_end', 'ans_at_end')).toMatch(
    /^<answer> .*<\/answer><confidence>.*<\/confidence>$/s,
  );
  // The starter's tags are whole tokens, so the step finds no answer and falls back.
  expect(await appendedBy('confidence_prob')).toBe('<confidence>0.5</confidence>');
});

it('asks a local judge about every different answer', async () => {
  const judged = {
    check_fn: 'llm_confidence_verifier',
    check_fn_args: { ...ENTRY.check_fn_args, judge_model: 'starter' },
  };
  const [{ outputs, verdicts, judgeUsage }] = (await evaluate({ n: 1, ...judged }, {}, 1)).rows;
  const written = [...outputs[0].text.matchAll(/<answer\d> (.+?) </g)].map(([, answer]) => answer);
  expect(verdicts?.map(({ answer }) => answer)).toEqual([...new Set(written)]);
  expect(judgeUsage?.requests).toBe(verdicts?.length);
});

it('goes on under the scoring that it began with', async () => {
  const { setUp } = await evaluate({ n: 1, strict_scoring: false }, {}, 1);
  const { setUp: resumed } = await evaluate({ n: 1 }, { begunAs: [{ ...setUp, revision: undefined }] }, 1);
  expect(resumed).toEqual({ ...setUp, revision: undefined });
});
