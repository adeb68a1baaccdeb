/** The training configs that come with the paper's code. */
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { PRESETS } from '../../methods/registry.ts';
import { resolveConfig, type ResolvedConfig } from './resolve.ts';
import { parseConfigYaml } from './yaml.ts';

function shipped(name: string): ResolvedConfig {
  return resolveConfig([parseConfigYaml(readFileSync(`../shared/configs/${name}`, 'utf8'), name)]);
}

it('reads the RLVR config, and says what it ignores', () => {
  const { config, notices } = shipped('rlvr_multi.yaml');
  expect(config).toMatchObject({ format_pattern: 'multi_answer_rlvr', learning_rate: 1e-6, strict_scoring: true });
  for (const key of ['use_vllm', 'report_to', 'push_to_hub', 'torch_dtype', 'strict_scoring'])
    expect(notices.join()).toContain(key);
});

it('has the RLCR config as a preset, but for its name and a sum rule on every row', () => {
  const { config } = resolveConfig([{ source: 'preset', values: PRESETS['as-shipped'].values }]);
  expect(config).toEqual({
    ...shipped('rlcr_multi.yaml').config,
    run_name: null,
    confidences_sum_to_less_than_1: true,
  });
});
