import fc from 'fast-check';
import { expect, it } from 'vitest';
import { differingKeys } from '../../config/diff.ts';
import { PRESETS } from '../../methods/registry.ts';
import { linkOf, readLink } from './link.ts';
import { whyUnread } from './conflicts.ts';
import { resolveConfig } from './resolve.ts';
import { parseConfigYaml } from './yaml.ts';

const configOf = (preset: string, values = {}) =>
  resolveConfig([PRESETS[preset].values, values].map((each) => ({ source: 'test', values: each }))).config;

function opened(query: string) {
  const { preset, yaml } = readLink(query);
  return configOf(preset, parseConfigYaml(yaml, 'link').values as object);
}

it('names only what differs from the preset', () => {
  const link = linkOf('starter', configOf('starter', { max_steps: 7, run_name: 'a & b' }));
  expect(link).toEqual({ query: 'preset=starter&run_name=a+%26+b&max_steps=7', leftOut: [] });
});

it.each(Object.keys(PRESETS))('carries the whole of %s over another preset', (preset) => {
  const config = configOf(preset);
  const differing = differingKeys([opened(linkOf('starter-rlpr', config).query), config]);
  expect(differing.filter((key) => !whyUnread(config, key))).toEqual([]);
});

it('carries any prompt', () => {
  const prompts = fc.oneof(fc.string({ unit: 'grapheme' }), fc.constantFrom('12', 'true', '"a"', 'a\nseed: 1', '[1]'));
  const holds = fc.property(prompts, (system_prompt) => {
    const config = configOf('starter', { system_prompt });
    expect(opened(linkOf('starter', config).query)).toEqual(config);
  });
  fc.assert(holds, { seed: 1, numRuns: 60 });
});

it('leaves code and endpoints out of a link, and says so', () => {
  const own = { custom_rewards: { short: '() => 1' }, reward_funcs: ['short', 'format'], reward_weights: [5, 2] };
  const { query, leftOut } = linkOf(
    'starter',
    configOf('starter', { ...own, method: 'evo-pi', evo_judge: 'big/model', evo_judge_url: 'http://localhost:1/v1' }),
  );
  expect(leftOut).toEqual(['custom_rewards', 'evo_judge', 'evo_judge_url']);
  expect(opened(query)).toMatchObject({ reward_funcs: ['format'], reward_weights: [2], evo_judge: null });
});

it('takes no code, endpoint or unknown key from a link', () => {
  const pairs = {
    seed: '3',
    custom_rewards: '{"a":"() => 1"}',
    evo_judge_url: 'x',
    'seed: 1\ncustom_rewards': '{}',
    hub_token: 'x',
  };
  const { yaml, leftOut } = readLink(new URLSearchParams(pairs).toString());
  expect(yaml).toBe('seed: 3');
  expect(leftOut).toHaveLength(4);
  expect(() => readLink('preset=constructor')).toThrow('"constructor", which this version lacks');
});

it("leaves out the name of a judge at an endpoint, with the endpoint's address", () => {
  const judged = {
    reward_funcs: ['judge'],
    reward_weights: [1],
    judge_model: 'big',
    judge_url: 'http://localhost:1/v1',
  };
  expect(linkOf('starter', configOf('starter', judged)).leftOut).toEqual(['judge_model', 'judge_url']);
});
