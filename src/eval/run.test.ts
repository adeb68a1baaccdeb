import { expect, it } from 'vitest';
import { resolveModel } from '../cli/models.ts';
import { STARTER_PROMPTS } from '../methods/multi-answer/presets.ts';
import { generatedSplits } from '../tasks/starters/generated.ts';
import { testGpu } from '../gpu/testing.ts';
import { openNamedModel } from '../runs/open-model.ts';
import { parseEvalConfig } from './config.ts';
import { runEvaluation, type EvaluationOptions } from './run.ts';
import { memoryStore } from './testing.ts';
import type { ModelRun } from './types.ts';

const ENTRY = {
  ...{ name: 'm', model: 'starter', system_prompt: STARTER_PROMPTS.withConfidences, num_candidates: 3 },
  ...{ n: 16, temperature: 0.7, max_tokens: 32, check_fn: 'confidence_verifier' },
  check_fn_args: { format_pattern: 'multi_answer_no_analysis' },
};

async function evaluate(entry: object, options: Partial<EvaluationOptions> = {}, rows = 5): Promise<ModelRun> {
  const [run] = await runEvaluation({
    config: parseEvalConfig(
      [
        { sample_size: rows, hash_key: 'problem' },
        { ...ENTRY, ...entry },
      ],
      'test',
    ),
    dataset: generatedSplits('starter', 100).heldOut,
    gpu: await testGpu(),
    store: memoryStore(),
    openModel: (name) => openNamedModel(name, resolveModel),
    ...options,
  });
  return JSON.parse(JSON.stringify(run)) as ModelRun;
}

it('ends alike whether or not it was stopped, and reuses rows only of the same work', async () => {
  const whole = await evaluate({});
  expect(new Set(whole.rows[0].outputs.map(({ text }) => text)).size).toBeGreaterThan(1);

  const [store, controller] = [memoryStore(), new AbortController()];
  await expect(evaluate({}, { store, signal: controller.signal, onRows: () => controller.abort() })).rejects.toThrow();
  const stored: number[] = [];
  const onRows: EvaluationOptions['onRows'] = (_, rows, wereStored) => void (wereStored && stored.push(rows.length));
  expect(await evaluate({}, { store, onRows })).toEqual(whole);
  expect(stored).toEqual([2]);
  expect((await evaluate({ seed: 1 }, { store, onRows })).rows).not.toEqual(whole.rows);
  expect((await evaluate({ fresh: true }, { store, onRows })).rows).toEqual(whole.rows);
  expect(stored).toEqual([2]);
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
