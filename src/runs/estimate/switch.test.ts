import { describe, expect, it } from 'vitest';
import { SMOLLM2_135M, SMOLLM2_360M } from '../../base/model-names.ts';
import { PRESETS } from '../../methods/registry.ts';
import { parameterCount } from '../../model/download-size.ts';
import { FORMAT_PATTERNS } from '../../tasks/tagged/config.ts';
import { parseOverride } from '../config/yaml.ts';
import { configOf } from '../testing.ts';
import { KNOWN_MODELS, knownModel } from './known-models.ts';
import { checkModelFits, memoryVerdict, type ModelTooLarge } from './memory.ts';
import { modelSwitches, withSwitchAdvice, type ModelSwitch } from './switch.ts';
import { firstStarterStep, valuesIn } from './testing.ts';

const LARGE = valuesIn('e2e/fixtures/large-model.yaml');

function offers(...layers: object[]): ModelSwitch[] {
  const config = configOf(...layers);
  return modelSwitches(config, knownModel(config.model_name_or_path)!.architecture);
}

it.each(KNOWN_MODELS)("%s's dimensions account for its published size, bar the header", (id) => {
  const { architecture, weightBytes } = knownModel(id)!;
  // These two store their tied head a second time.
  const spare = /Qwen3-(0.6|1.7)B/.test(id) ? architecture.vocabSize * architecture.width : 0;
  const header = weightBytes - 2 * (parameterCount(architecture) + spare);
  expect(header).toBeGreaterThanOrEqual(0);
  expect(header).toBeLessThan(60_000);
});

it.each([{}, { use_peft: true }, { beta: 0.1 }])('the verdict turns where the engine does, with %j', (values) => {
  const config = configOf(LARGE, values);
  const { architecture } = knownModel('Qwen/Qwen3-8B')!;
  const { leastBytes } = memoryVerdict(config, architecture);
  const [enough, tooLittle] = [0, 1].map((less) => ({ ...config, gpu_memory_gib: (leastBytes - less) / 2 ** 30 }));
  expect([enough, tooLittle].map((each) => memoryVerdict(each, architecture).fits)).toEqual([true, false]);
  expect(() => checkModelFits(enough, architecture)).not.toThrow();
  expect(() => checkModelFits(tooLittle, architecture)).toThrow('needs at least');
});

describe('a switch', () => {
  it('gives plain GRPO no grammar, warm-up or bonus, and no template of the other model', () => {
    const values = { model_name_or_path: 'Qwen/Qwen3-8B', chat_template: '{{ 1 }}', max_completion_length: 14_336 };
    const [{ changes }] = offers(values);
    expect(changes).toEqual({
      model_name_or_path: SMOLLM2_135M,
      chat_template: null,
      use_peft: true,
      learning_rate: 2e-4,
      lr_scheduler_type: 'constant',
      max_completion_length: 512,
      max_prompt_length: 4096,
      max_steps: 100,
    });
  });

  it.each([LARGE, PRESETS['as-shipped'].values, PRESETS.paper.values])(
    'keeps the task, and explains itself: %#',
    (values) => {
      const all = offers(values);
      expect(all.map(({ config }) => config.model_name_or_path)).toEqual([SMOLLM2_135M, SMOLLM2_360M]);
      for (const { config, changes, reasons } of all) {
        expect(configOf(values, changes)).toEqual(config);
        expect(config).toMatchObject({
          use_peft: true,
          constrained_decoding: true,
          sft_steps: 160,
          learning_rate: 2e-4,
        });
        expect(Object.keys(changes).filter((key) => !(key in reasons))).toEqual([]);
        expect(Object.keys(changes).join()).not.toMatch(
          /reward|dataset|format|candidates|loss_type|point|sum_to|strict|seed/,
        );
        const { architecture } = knownModel(config.model_name_or_path)!;
        expect(memoryVerdict(config, architecture, config.max_prompt_length!).fits).toBe(true);
      }
    },
  );

  it.each(FORMAT_PATTERNS)('gives a valid config for %s', (format_pattern) => {
    const [{ config }] = offers(LARGE, { format_pattern, steps_per_generation: 48 });
    expect(configOf(config)).toEqual(config);
  });

  it('leaves alone what already suits a small run', () => {
    const small = { max_steps: 5, sft_steps: 3, gradient_accumulation_steps: 2, use_peft: true, learning_rate: 3e-4 };
    expect(offers(LARGE, small)[0].config).toMatchObject(small);
  });

  it("keeps the user's model where LoRA is enough, and offers nothing where nothing fits", () => {
    expect(offers(LARGE, { gpu_memory_gib: 24 })[0].changes).toEqual({ use_peft: true, learning_rate: 2e-4 });
    expect(offers(LARGE, { gpu_memory_gib: 0.1 })).toEqual([]);
  });

  it("is named by the command line's refusal, in flags that give the same config", () => {
    const refusal = ((): string => {
      try {
        checkModelFits(configOf(LARGE), knownModel('Qwen/Qwen3-8B')!.architecture);
        return '';
      } catch (error) {
        return withSwitchAdvice(error as ModelTooLarge).message;
      }
    })();
    expect(refusal).toMatch(/^Qwen\/Qwen3-8B does not fit. This run needs at least 12\d GiB/);
    const flags = [...refusal.matchAll(/--set (?:"([^"]+)"|(\S+))/g)].map((match) => match[1] ?? match[2]);
    expect(configOf(LARGE, ...flags.map((flag) => parseOverride(flag).values as object))).toEqual(
      offers(LARGE)[0].config,
    );
  });

  it('to the starter has a first gradient, from rewards that differ within groups', async () => {
    const metrics = await firstStarterStep(LARGE);
    expect(metrics.frac_reward_zero_std).toBeLessThan(1);
    expect(metrics['rewards/brier_reward/mean']).toBeGreaterThan(0.2);
    expect(metrics.grad_norm * metrics.learning_rate).toBeGreaterThan(0);
  });
});

it.each(['smollm2-grpo', 'qwen3-gsm8k'])('%s fits its budget, with prompts of 512 tokens', (name) => {
  const config = configOf(PRESETS[name].values);
  expect(memoryVerdict(config, knownModel(config.model_name_or_path)!.architecture, 512).fits).toBe(true);
});
