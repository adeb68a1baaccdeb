import { describe, expect, it } from 'vitest';
import { InputError } from '../../base/errors.ts';
import { evaluationExcess } from '../../config/conflicts.ts';
import { FIXED_KEYS, IGNORED_KEYS } from '../../config/foreign-keys.ts';
import { BUILT_IN_KEYS, PRESETS } from '../../methods/registry.ts';
import { PROJECTIONS } from '../../model/types.ts';
import { checkTrainable, resolveConfig, type ResolvedConfig } from './resolve.ts';
import { configToYaml, parseConfigYaml, parseOverride } from './yaml.ts';

function resolve(yaml: string, ...overrides: string[]): ResolvedConfig {
  return resolveConfig([parseConfigYaml(yaml, 'run.yaml'), ...overrides.map(parseOverride)]);
}

describe('defaults', () => {
  it("tell a config of the paper's how to score as its code does, unless it has chosen", () => {
    const notices = (more: string): string[] => resolve(`sys_prompt_name: gen_medical\n${more}`).notices;
    expect(notices('')).toEqual([expect.stringMatching(/^[^\n]+ set strict_scoring to false\.$/)]);
    expect([...notices('strict_scoring: true'), ...notices('strict_scoring: false')]).toEqual([]);
  });

  it("teach a grammar's format, but not the vocabulary of ROSA's parity task", () => {
    const coefOf = (yaml: string): number => resolve(`method: rosa\n${yaml}`).config.grammar_loss_coef;
    expect(coefOf('constrained_decoding: true')).toBe(1);
    expect(coefOf('rosa_rewards: parity')).toBe(0);
    expect(coefOf('rosa_rewards: parity\ngrammar_loss_coef: 2')).toBe(2);
  });

  it("are those of the paper's code, where they differ from TRL's and are sound", () => {
    expect(resolve('method: multi-answer')).toMatchObject({
      notices: [],
      config: {
        format_pattern: 'ta',
        reward_funcs: ['accuracy', 'format'],
        reward_weights: [0.5, 0.5],
        strict_scoring: true,
        confidences_sum_to_less_than_1: null,
        loss_type: 'dapo',
        scale_rewards: 'none',
        use_bias_correction_kl: false,
        max_prompt_length: 512,
        max_completion_length: 256,
        learning_rate: 1e-6,
        max_grad_norm: 1,
        num_generations_eval: 1,
        lora_target_modules: PROJECTIONS,
      },
    });
  });

  it.each([
    ['', 'grpo'],
    ['reward_funcs: [accuracy, format, tag_count]', 'grpo'],
    ['reward_funcs: [brier]\ncustom_rewards: {brier: "function reward() { return 1; }"}', 'grpo'],
    ['reward_funcs: [accuracy, Brier]', 'multi-answer'],
    ['format_pattern: ta', 'multi-answer'],
    ['num_candidates: null', 'multi-answer'],
    ['sys_prompt_name: gen_medical', 'multi-answer'],
    ['method: rosa\nformat_pattern: ta', 'rosa'],
  ])('take the method of %j to be %s', (yaml, method) => {
    expect(resolve(yaml).config.method).toBe(method);
  });

  it("pay a GRPO config's own rewards, at a weight of 1 each, unless it lists others", () => {
    const own = 'custom_rewards: {a: a.js, b: b.js}';
    expect(resolve(own).config).toMatchObject({ reward_funcs: ['a', 'b'], reward_weights: [1, 1] });
    expect(resolve(`${own}\nreward_funcs: [a, accuracy]\nreward_weights: null`).config).toMatchObject({
      reward_funcs: ['a', 'accuracy'],
      reward_weights: [1, 1],
    });
  });

  it("take in a recipe's keys for a cluster, an older vLLM and its own script", () => {
    const { config, notices } = resolve(
      'dataset_id_or_path: a/b\ndataset_configs: [all]\nnum_processes: 7\nvllm_device: 3\noptim: paged_adamw_8bit',
    );
    expect(config).toMatchObject({ method: 'grpo', dataset_name: 'a/b', dataset_config: null });
    expect(notices.join()).toMatch(/dataset_configs.*num_processes.*vllm_device.*32 bits/);
  });

  it('leave the model and the data open, until training needs them', () => {
    expect(() => checkTrainable(resolve('dataset_name: starter').config, 'run.yaml')).toThrow(
      /^run.yaml has no model_name_or_path[^\n]*$/,
    );
    expect(() => checkTrainable(resolve('model_name_or_path: starter').config)).toThrow('has no dataset_name');
    expect(() => checkTrainable(resolve('model_name_or_path: a\ndataset_name: b').config)).not.toThrow();
  });
});

describe('values', () => {
  it.each([
    ['learning_rate: "1e-06"', { learning_rate: 1e-6 }],
    ['max_steps: 1_000', { max_steps: 1000 }],
    ['use_peft: yes\nshuffle_dataset: "False"', { use_peft: true, shuffle_dataset: false }],
    ['eval_strategy: no\nsave_strategy: false', { eval_strategy: 'no', save_strategy: 'no' }],
    ['scale_rewards: true', { scale_rewards: 'group' }],
    ['scale_rewards: false', { scale_rewards: 'none' }],
    ['format_pattern: TABC', { format_pattern: 'tabc' }],
    ['top_k: 0\nmin_p: None\nsave_total_limit: 0', { top_k: null, min_p: null, save_total_limit: null }],
    ['max_prompt_length: null\nmax_grad_norm: null', { max_prompt_length: null, max_grad_norm: 0 }],
    ['num_generations: 4\nnum_generations_eval: null', { num_generations_eval: 4 }],
    ['warmup_steps: 0.1', { warmup_steps: 0, warmup_ratio: 0.1 }],
    ['lora_target_modules: all-linear', { lora_target_modules: PROJECTIONS }],
    ['lora_target_modules: [v_proj, q_proj, v_proj]', { lora_target_modules: ['q_proj', 'v_proj'] }],
    ['reward_funcs: format', { reward_funcs: ['format'], reward_weights: [1] }],
    ['per_device_train_batch_size: 2\nsteps_per_generation: 4', { steps_per_generation: 4 }],
  ])('reads %j', (yaml, expected) => {
    expect(resolve(yaml).config).toMatchObject(expected);
  });

  it('takes the last layer that sets a key, and judges only that value', () => {
    const { config } = resolve('seed: -1\nbeta: 0.1\nsync_ref_model: true', 'seed=2', 'seed=3', 'sync_ref_model=false');
    expect(config).toMatchObject({ seed: 3, beta: 0.1 });
  });
});

describe('faults', () => {
  it.each([
    ['\nlearning_rte: 1', 'run.yaml, line 2: unknown key "learning_rte". The nearest is learning_rate.'],
    ['lr: 1', 'The nearest is learning_rate.'],
    ['constructor: 1', 'unknown key "constructor"'],
    ['__proto__: {seed: 1}', 'unknown key "__proto__"'],
    ['learning_rate: fast', 'line 1: learning_rate must be a number of at least 0, not "fast".'],
    ['learning_rate:', 'learning_rate must be a number of at least 0, not empty.'],
    ['temperature: 0,7', 'temperature must be a number above 0, not "0,7".'],
    ['temperature: .inf', 'not Infinity.'],
    ['num_generations: 1', 'num_generations must be a whole number of at least 2, not 1.'],
    ['dataset_name: "a\\0b"', 'line 1: dataset_name has a NUL character'],
    ['lora_r: 1.5', 'lora_r must be a whole number'],
    ['use_peft: 2', 'use_peft must be true or false, not 2.'],
    ['format_pattern: multi', 'format_pattern must be one of multi_answer, multi_answer_no_analysis,'],
    ['sys_prompt_name: ver', 'sys_prompt_name must be one of gen_medical,'],
    ['reward_funcs: [brier, bier]', 'entry 2 of reward_funcs must be one of format, accuracy, brier,'],
    ['reward_funcs: []', 'reward_funcs must be a list with at least one entry'],
    ['reward_funcs: [format, format]', 'reward_funcs lists format twice'],
    ['reward_weights: [1, 2, 3]', 'reward_weights has 3 and reward_funcs 1 entries'],
    ['lora_target_modules: [lm_head]', 'entry 1 of lora_target_modules must be one of q_proj,'],
    ['think_text: a <b>', 'think_text must be text that is not blank and has no "<"'],
    ['seed: 1\nformat_pattern: multi_answer', 'line 2: format_pattern multi_answer needs num_candidates'],
    ['per_device_train_batch_size: 6', 'gives 6 rollouts, which is not a multiple of num_generations (8)'],
    ['steps_per_generation: 3\ngradient_accumulation_steps: 2', 'steps_per_generation (3) must be a multiple of'],
    ['generation_batch_size: 12', 'generation_batch_size (12) must be a multiple of'],
    ['generation_batch_size: 8\nsteps_per_generation: 1', 'Set only one of them'],
    ['loss_type: cispo', 'loss_type must be one of grpo, bnpo, dr_grpo, dapo, not "cispo".'],
    ['lr_scheduler_type: polynomial', 'lr_scheduler_type must be one of'],
    ['sync_ref_model: true', 'line 1: sync_ref_model cannot be true'],
    ['top_entropy_quantile: 0.2', 'top_entropy_quantile cannot be 0.2'],
    ['off_policy_mask_threshold: 0', 'off_policy_mask_threshold cannot be 0'],
    ['do_train: false', 'do_train cannot be false: a run always trains'],
    ['reward_model: some/model', 'reward_model cannot be "some/model"'],
    ['model_init_kwargs: {rope_theta: 5}', 'model_init_kwargs cannot have "rope_theta"'],
    ['model_init_kwargs: {quantization_config: {bits: 4}}', 'set load_in_4bit'],
    ['model_init_kwargs: v2', 'model_init_kwargs must be a mapping'],
    ['optim: lion_8bit', 'optim cannot be "lion_8bit"'],
    ['lr_scheduler_type: cosine_with_min_lr', 'needs lr_scheduler_kwargs'],
    ['lr_scheduler_kwargs: {min_lr_rate: 0.1}', 'lr_scheduler_type is linear'],
    ['lr_scheduler_kwargs: {num_cycles: 1}', 'one of min_lr and min_lr_rate'],
    ['custom_rewards: {mine: rewards.py}', 'custom_rewards: mine is Python'],
    ['reward_funcs: [my_lib.rewards.brevity]', 'reward_funcs: my_lib.rewards.brevity is Python'],
    ['lora_modules_to_save: [lm_head]', 'lora_modules_to_save cannot be ["lm_head"]'],
  ])('refuses %j', (yaml, message) => {
    expect(() => resolve(yaml)).toThrow(InputError);
    expect(() => resolve(yaml)).toThrow(message);
  });

  it('reports them all at once', () => {
    expect(() => resolve('seed: x\nbeta: 0\nbetta: 1', 'top_p=2')).toThrow(
      /^run.yaml, line 1: seed .*\nrun.yaml, line 3: unknown .*\n--set top_p: top_p .*$/,
    );
  });

  it('reports broken rules together with bad keys', () => {
    expect(() => resolve('colour: red\nreward_funcs: [accuracy, brevity]')).toThrow(
      /^run.yaml, line 1: unknown .*\nrun.yaml, line 2: entry 2 of reward_funcs .*$/,
    );
  });

  it.each([
    'num_generations: x\nper_device_train_batch_size: 6',
    'num_generatons: 3\nper_device_train_batch_size: 6',
    'steps_per_generation: x\nper_device_train_batch_size: 2',
    'custom_rewards: [mine]\nreward_funcs: [mine]',
    'method: rlrp\nreward_funcs: [probability]\nrlpr_debias: false',
  ])('reports no fault that only follows from the first of %j', (yaml) => {
    expect(() => resolve(yaml)).toThrow(/^run.yaml, line 1: [^\n]*$/);
  });

  it('offers no key where none is near', () => {
    expect(() => resolve('slurm_queue: gpu')).toThrow(/unknown key "slurm_queue"\.$/);
  });

  it("offers another method's key only for a slip", () => {
    expect(() => resolve('gpu_device: 1')).toThrow(/unknown key "gpu_device"\.( The nearest is (?!vrl_)|$)/);
    expect(() => resolve('vrl_devcie: cpu')).toThrow('nearest is vrl_device');
    expect(() => resolve('n_rollouts: 3')).toThrow('nearest is vrl_n_rollouts');
  });

  it('blames a conflict on the key that was set last', () => {
    expect(() => resolve('per_device_train_batch_size: 8', 'num_generations=3')).toThrow(/^--set num_generations: /);
  });

  it('refuses a layer that is not a mapping', () => {
    expect(() => resolveConfig([{ source: 'line 4', values: [1] }])).toThrow('line 4: a config is a mapping');
  });
});

describe('a key that the method does not read', () => {
  it.each([
    ['method: verifiable-rl\nlearning_rate: 1e-6', /line 2: learning_rate would have no effect.*Use vrl_policy_lr/],
    ['method: verifiable-rl\ndataset_skip_bad_rows: true', /dataset_skip_bad_rows would have no effect/],
    ['method: verifiable-rl\neval_strategy: epoch', /Set it to steps/],
    ['vrl_label: sick', /the method is grpo. Remove it, or set method to verifiable-rl/],
    ['rosa_objective: mean', /set method to rosa/],
    ['method: rosa\nrosa_length_bands: [0, 9]', /set rosa_rewards to lengths/],
    ['method: rosa\nrosa_rewards: answers\nrosa_judges: [a/b]', /is answers.*set rosa_rewards to judges/],
    ['method: evo-pi\nrlpr_format_mode: R1_nothink', /set method to rlpr/],
    ['method: rlpr\nnum_candidates: 3', /num_candidates would have no effect/],
  ])('is refused in %j', (yaml, message) => {
    expect(() => resolve(yaml)).toThrow(message);
  });

  it('is not device under verifiable-rl, whose local supervisor runs there', () => {
    expect(resolve('method: verifiable-rl\ndevice: cpu')).toMatchObject({ config: { device: 'cpu' }, notices: [] });
  });

  it('is refused as a flag, but not in the preset under it', () => {
    const preset = { source: 'preset', values: PRESETS['starter-rosa'].values };
    expect(resolveConfig([preset, parseOverride('method=multi-answer')]).notices).toEqual([]);
    expect(() => resolveConfig([preset, parseOverride('evo_rounds=9')])).toThrow(/^--set evo_rounds: /);
  });

  it("is named, and kept, in a run's own config", () => {
    const { config } = resolveConfig([{ source: 'run', values: { method: 'verifiable-rl', learning_rate: 0.5 } }]);
    expect(resolve(configToYaml(config))).toEqual({
      config,
      notices: [expect.stringContaining('ignoring learning_rate (')],
    });
  });
});

describe('sizes', () => {
  it.each([
    'gradient_accumulation_steps',
    'per_device_train_batch_size',
    'steps_per_generation',
    'generation_batch_size',
    'num_generations',
    'num_generations_eval',
    'sft_batch_size',
    'sft_steps',
    'closing_steps',
    'filter_max_rounds',
  ])('refuses a million for %s, in one line with the limit', (key) => {
    expect(() => resolve('', `${key}=1e6`)).toThrow(new RegExp(`^--set ${key}: .*but at most [\\d,]+ .*$`));
  });

  it('limits a product whose factors are each fine', () => {
    expect(resolve('per_device_train_batch_size: 256\ngradient_accumulation_steps: 256').notices).toEqual([]);
    expect(() => resolve('per_device_train_batch_size: 512\ngradient_accumulation_steps: 256')).toThrow(
      'is 131,072, but at most 65,536',
    );
  });

  it('limits an evaluation by the rows that there are', () => {
    const { config } = resolve('eval_sample_size: 1e9\nnum_generations_eval: 1000');
    expect(evaluationExcess(config, 500)).toBeUndefined();
    expect(evaluationExcess(config, 501)).toContain('at most 500,000');
  });
});

describe("other trainers' keys", () => {
  it("name the prompt's column, and an 8-bit AdamW", () => {
    expect(resolve('dataset_prompt_column: problem\noptim: paged_adamw_8bit\nlr_scheduler_kwargs: {}')).toMatchObject({
      config: { dataset_problem_column: ['problem'], lr_scheduler_kwargs: null },
      notices: ['run.yaml: ignoring optim (AdamW is run in 32 bits).'],
    });
  });

  it('give the revision to load, unless a later layer names another', () => {
    const yaml = 'model_init_kwargs: {revision: v7, dtype: bfloat16}\nmodel_revision: v1';
    expect(resolve(yaml)).toMatchObject({ config: { model_revision: 'v7' }, notices: [] });
    expect(resolve(yaml, 'model_revision=v8').config.model_revision).toBe('v8');
  });

  it("include those of TRL's earlier releases", () => {
    expect(resolve('vllm_device: auto\nvllm_max_model_len: 2048').notices).toEqual([
      'run.yaml: ignoring vllm_device, vllm_max_model_len (one engine samples and trains).',
    ]);
  });

  it('are named in a notice, without their values, and change nothing', () => {
    const { config, notices } = resolve('use_vllm: true\nhub_token: secret\nvllm_mode: server');
    expect(config).toEqual(resolve('').config);
    expect(notices).toEqual([
      'run.yaml: ignoring use_vllm, vllm_mode (one engine samples and trains).',
      'run.yaml: ignoring hub_token (nothing is uploaded).',
    ]);
  });

  it('are accepted at the value that their refusal suggests', () => {
    const yaml = [...FIXED_KEYS].map(([key, { only }]) => `${key}: ${only}`).join('\n');
    expect(resolve(yaml)).toEqual(resolve(''));
  });

  it('never hide one of ours, or each other', () => {
    const keys = [...BUILT_IN_KEYS, ...FIXED_KEYS.keys(), ...IGNORED_KEYS.keys()];
    expect(keys.filter((key, index) => keys.indexOf(key) !== index)).toEqual([]);
  });
});

it('says when a reward of your own is not listed', () => {
  const values = { reward_funcs: ['accuracy'], custom_rewards: { brief: '() => 1' } };
  expect(resolveConfig([{ source: 'test', values }]).notices).toEqual([
    'The reward brief is not paid until reward_funcs lists it.',
  ]);
});
