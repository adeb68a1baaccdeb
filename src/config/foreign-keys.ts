/**
 * Keys of TRL, transformers and the multi-answer paper's code that are not ours. One that cannot change the result is
 * ignored with a notice. One that would change it is accepted only at a value that describes what we do.
 */
import { isMapping, isNone, readBoolean, readNumber } from './fields.ts';

const IGNORED_BECAUSE: Readonly<Record<string, string>> = {
  'one engine samples and trains': `
    use_vllm vllm_mode vllm_model_impl vllm_enable_sleep_mode vllm_server_base_url vllm_server_host vllm_server_port
    vllm_server_timeout vllm_group_port vllm_gpu_memory_utilization vllm_max_model_length vllm_tensor_parallel_size
    vllm_importance_sampling_correction vllm_importance_sampling_mode vllm_importance_sampling_cap
    vllm_importance_sampling_clip_max vllm_importance_sampling_clip_min use_transformers_paged cache_implementation
    use_transformers_continuous_batching transformers_continuous_batching_config use_cache vllm_device vllm_dtype
    vllm_max_model_len vllm_enable_prefix_caching vllm_enforce_eager`,
  'the engine picks its own kernels and number formats': `
    torch_dtype dtype bf16 fp16 tf32 bf16_full_eval fp16_full_eval fp16_opt_level fp16_backend half_precision_backend
    cast_lm_head_to_fp32 attn_implementation model_init_kwargs trust_remote_code torch_compile torch_compile_backend
    torch_compile_mode torchdynamo jit_mode_eval use_ipex use_liger_kernel use_liger_loss liger_kernel_config
    full_determinism pad_to_multiple_of set_pad_token bnb_4bit_quant_type bnb_4bit_quant_storage use_bnb_nested_quant`,
  'memory is planned from gpu_memory_gib': `
    gradient_checkpointing gradient_checkpointing_kwargs gradient_checkpointing_use_reentrant activation_checkpointing
    activation_checkpointing_kwargs torch_empty_cache_steps auto_find_batch_size per_device_eval_batch_size
    eval_accumulation_steps skip_memory_metrics`,
  'a run is one process on one adapter': `
    use_cpu no_cuda use_mps_device local_rank accelerator_config parallelism_config deepspeed fsdp fsdp_config
    fsdp_min_num_params fsdp_transformer_layer_cls_to_wrap ds3_gather_for_generation ddp_find_unused_parameters
    ddp_bucket_cap_mb ddp_broadcast_buffers ddp_static_graph ddp_backend ddp_timeout ignore_bias_buffers
    average_tokens_across_devices log_on_each_node save_on_each_node tpu_num_cores tpu_metrics_debug mp_parameters
    ray_scope dispatch_batches split_batches num_processes`,
  'TRL does not read it either, and dataset_config names a subset': 'dataset_configs',
  'environment variables are taken from the shell': 'env',
  'rows are streamed, and ordered by seed and shuffle_dataset': `
    data_seed streaming dataset_streaming dataloader_drop_last dataloader_num_workers dataloader_pin_memory dataloader_in_order
    dataloader_persistent_workers dataloader_prefetch_factor dataloader_multiprocessing_context remove_unused_columns
    label_names train_sampling_strategy group_by_length length_column_name past_index dataset_num_proc`,
  'every step is logged, locally': `
    logging_strategy logging_steps logging_first_step logging_dir logging_nan_inf_filter log_level log_level_replica
    disable_tqdm debug project wandb_project wandb_log_unique_prompts log_unique_prompts log_multimodal
    num_completions_to_log num_completions_to_print include_num_input_tokens_seen include_tokens_per_second
    trackio_space_id trackio_bucket_id trackio_static_space_id wandb_entity wandb_run_group`,
  'every step is logged locally, and python/log_to_wandb.py loads a run into W&B': 'report_to',
  'nothing is uploaded': `
    push_to_hub hub_token hub_private_repo hub_model_id hub_strategy hub_always_push hub_revision
    log_completions_hub_repo push_to_hub_model_id push_to_hub_organization push_to_hub_token
    hub_model_revision overwrite_hub_revision push_to_hub_revision`,
  'a run is saved whole, in the folder that --output names or in the browser': `
    output_dir overwrite_output_dir save_only_model save_safetensors enable_jit_checkpoint
    restore_callback_states_from_checkpoint`,
  'held-out rows are scored at the start, at the end and as eval_strategy says, unless eval_sample_size is 0': `
    eval_on_start eval_delay do_eval do_predict prediction_loss_only eval_do_concat_batches
    eval_use_gather_object include_for_metrics include_inputs_for_metrics batch_eval_metrics
    use_legacy_prediction_loop`,
  'dropout is never applied': 'lora_dropout disable_dropout',
  'the feature that it tunes is not implemented': `
    ref_model_mixup_alpha ref_model_sync_steps target_kl adaptive_beta_lr entropy_coef_min entropy_coef_max
    entropy_coef_delta entropy_target sapo_temperature_neg sapo_temperature_pos vespo_k_pos vespo_k_neg
    vespo_lambda_pos vespo_lambda_neg router_aux_loss_coef`,
  'max_turns limits an episode': 'max_tool_calling_iterations',
};

/** Why each key is ignored. */
export const IGNORED_KEYS: ReadonlyMap<string, string> = new Map(
  Object.entries(IGNORED_BECAUSE).flatMap(([reason, keys]) =>
    keys
      .trim()
      .split(/\s+/)
      .map((key) => [key, reason] as const),
  ),
);

/** The arguments of `from_pretrained` that leave the model as it is. `revision` is taken as `model_revision`. */
const LOADING_ARGUMENTS = `
  revision dtype torch_dtype attn_implementation trust_remote_code use_cache use_kernels device_map low_cpu_mem_usage
  use_safetensors cache_dir local_files_only token`
  .trim()
  .split(/\s+/);

/** It shows no value, since one may be a token. */
export function loadingFaults(kwargs: unknown): string[] {
  if (isNone(kwargs)) return [];
  if (!isMapping(kwargs)) return ['model_init_kwargs must be a mapping, such as {revision: main}.'];
  return Object.entries(kwargs)
    .filter(([name, value]) => !LOADING_ARGUMENTS.includes(name) && !isNone(value))
    .map(([name]) => {
      const advice = /quantization|4bit/.test(name) ? 'For 4-bit weights, set load_in_4bit.' : 'Remove it.';
      return `model_init_kwargs cannot have ${JSON.stringify(name.slice(0, 60))}: a model is loaded as its own config.json describes it. ${advice}`;
    });
}

export interface FixedKey {
  /** The value to suggest. */
  readonly only: string;
  readonly reason: string;
  accepts(value: unknown): boolean;
}

function off(reason: string): FixedKey {
  return { only: 'false', reason, accepts: (value) => isNone(value) || readBoolean(value) === false };
}

function unset(reason: string): FixedKey {
  const isEmpty = (value: unknown): boolean =>
    value === '' || (typeof value === 'object' && value !== null && Object.keys(value).length === 0);
  return { only: 'null', reason, accepts: (value) => isNone(value) || isEmpty(value) };
}

function exactly(number: number, reason: string): FixedKey {
  return { only: String(number), reason, accepts: (value) => readNumber(value) === number };
}

function named(names: readonly string[], reason: string): FixedKey {
  return { only: names[0], reason, accepts: (value) => typeof value === 'string' && names.includes(value) };
}

/** They differ from AdamW only in how they round its moments. */
export const ROUNDED_ADAMW = ['adamw_8bit', 'adamw_bnb_8bit', 'paged_adamw_8bit', 'adamw_torch_8bit'];

const ONLY_ADAMW = 'the optimiser is 32-bit AdamW';
const ONLY_PROJECTIONS = 'LoRA trains the attention and MLP projections only';
const NO_REWARD_MODEL = 'rewards come from reward_funcs, where judge asks a language model';
const ONE_DATA_SET = 'a run reads the one data set that dataset_name names';
const NO_REGEX = 'the only output grammar is that of constrained_decoding';

export const FIXED_KEYS: ReadonlyMap<string, FixedKey> = new Map(
  Object.entries({
    do_train: {
      only: 'true',
      reason: 'a run always trains, and rollout eval scores a model without training',
      accepts: (value: unknown) => isNone(value) || readBoolean(value) === true,
    },
    reward_model: unset(NO_REWARD_MODEL),
    reward_model_name_or_path: unset(NO_REWARD_MODEL),
    datasets: unset(ONE_DATA_SET),
    test_split_size: unset('eval_sample_size rows are held out'),
    dataset_mixture: unset(ONE_DATA_SET),
    tokenizer_name_or_path: unset("the tokenizer is the model's own"),
    ignore_data_skip: off('a resumed run goes on from the row where it stopped'),
    sync_ref_model: off('the reference policy stays the one that RL starts from'),
    adaptive_beta: off('beta is constant'),
    use_adaptive_entropy: off('entropy_coef is constant'),
    top_entropy_quantile: exactly(1, 'every sampled token is trained on'),
    off_policy_mask_threshold: unset('no rollout is masked for being off-policy'),
    multi_objective_aggregation: named(['sum_then_normalize'], 'rewards are summed before they are normalised'),
    label_smoothing_factor: exactly(0, 'labels are not smoothed'),
    neftune_noise_alpha: unset('no noise is added to embeddings'),
    optim: named(
      [
        'adamw_torch',
        'adamw_torch_fused',
        'adamw_torch_xla',
        'adamw_apex_fused',
        'adamw_hf',
        'paged_adamw_32bit',
        ...ROUNDED_ADAMW,
      ],
      ONLY_ADAMW,
    ),
    optim_args: unset(ONLY_ADAMW),
    optim_target_modules: unset(ONLY_ADAMW),
    adafactor: off(ONLY_ADAMW),
    load_in_8bit: off('the only quantisation is load_in_4bit'),
    use_dora: off('adapters are plain LoRA'),
    lora_modules_to_save: unset(ONLY_PROJECTIONS),
    lora_target_parameters: unset(ONLY_PROJECTIONS),
    lora_task_type: named(['CAUSAL_LM'], 'only causal language models are trained'),
    generation_kwargs: unset('sampling is set by temperature, top_k, top_p, min_p, repetition_penalty and stop'),
    vllm_guided_decoding_regex: unset(NO_REGEX),
    vllm_structured_outputs_regex: unset(NO_REGEX),
    task_spec: named(['gen'], 'prompts are always built from the system prompt and the row'),
    load_best_model_at_end: off('the final weights are those of the last step'),
    resume_from_checkpoint: off('a run is resumed with --resume'),
  }),
);

export function revisionIn(kwargs: unknown): unknown {
  return (isMapping(kwargs) ? kwargs.revision : undefined) ?? undefined;
}
