import { expect, it } from 'vitest';
import type { TrainConfig } from '../../methods/registry.ts';
import { FORMAT_PATTERNS, PATTERNS, PROMPT_NAMES, type FormatPattern } from './config.ts';
import { conversation, NAMED_PROMPTS, systemPrompt } from './prompts.ts';
import { readCompletion } from './reading.ts';
import { configWith } from './testing.ts';

function configFor(format_pattern: FormatPattern, values: Partial<TrainConfig> = {}): TrainConfig {
  const num_candidates = PATTERNS[format_pattern].family === 'multi' ? 4 : 1;
  return configWith({ format_pattern, num_candidates, strict_scoring: true, ...values });
}

/** Whether copying the form that ends the prompt would earn the format reward. */
function showsValidForm(config: TrainConfig): boolean {
  const form = systemPrompt(config).split('form:\n')[1];
  return readCompletion(config, form.replaceAll('number', '0.1'), { answers: [] }).valid;
}

it.each(FORMAT_PATTERNS)('has a prompt for %s that names no field', (pattern) => {
  expect(showsValidForm(configFor(pattern))).toBe(true);
  expect(showsValidForm(configFor(pattern, { num_candidates: 1 }))).toBe(true);
  expect(systemPrompt(configFor(pattern))).not.toMatch(/medic|diagnos|patient/i);
});

it.each(PROMPT_NAMES)('has %s', (sys_prompt_name) => {
  const config = configFor(NAMED_PROMPTS[sys_prompt_name].pattern, { sys_prompt_name });
  expect(showsValidForm(config)).toBe(true);
  expect(systemPrompt(config)).toMatch(config.num_candidates === 4 ? 'exactly 4 different diagnoses' : 'the one most');
});

it('words each named prompt differently', () => {
  const prompts = PROMPT_NAMES.map((sys_prompt_name) => systemPrompt(configWith({ sys_prompt_name })));
  expect(new Set(prompts).size).toBe(10);
});

it('states the sum rule only when it is on', () => {
  expect(systemPrompt(configWith())).toContain('1 or less');
  expect(systemPrompt(configWith({ confidences_sum_to_less_than_1: false }))).toContain('more than 1');
});

it("puts K into the user's own prompt, which wins over a named one", () => {
  const config = configWith({ system_prompt: '{K} of {K}, {k}', sys_prompt_name: 'gen_medical' });
  expect(systemPrompt(config)).toBe('3 of 3, {k}');
});

it("labels the user's turn, and sends no empty system message", () => {
  expect(conversation('Hi', { problem: '{K} $&' })).toEqual([
    { role: 'system', content: 'Hi' },
    { role: 'user', content: '\n\nPROBLEM: {K} $&\n\n' },
  ]);
  expect(conversation('', { problem: 'x', isWritingPrompt: true })).toEqual([
    { role: 'user', content: '\n\nWRITING PROMPT: x\n\n' },
  ]);
});
