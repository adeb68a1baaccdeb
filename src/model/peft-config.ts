/** PEFT's `LoraConfig`, as adapter_config.json holds it. Each key is followed, has no bearing on a result, or is refused by name. */
import { z } from 'zod';
import { InputError } from '../base/errors.ts';

const UNSUPPORTED = 'this PEFT option is not supported. Merge the adapter into its base with PEFT, and use that model.';
const unset = z.union([z.literal(false), z.strictObject({}), z.tuple([])], UNSUPPORTED).nullish();

function fullMatch(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`);
}

const pattern = z.string().refine((text) => {
  try {
    return !!fullMatch(text);
  } catch {
    return false;
  }
}, 'this regular expression is not supported');
const modules = z.union([z.array(z.string()), pattern]).nullish();

/** PEFT writes an empty one where there is none. */
function byModule(value: z.ZodNumber): z.ZodType<Record<string, number> | undefined> {
  return z
    .record(pattern, value)
    .nullish()
    .transform((values) => (values && Object.keys(values).length > 0 ? values : undefined));
}

/** These only choose where A and B start. The others (PiSSA, OLoRA, CorDA, Astra, LoftQ, LoRA-GA) also alter the base. */
const PLAIN_STARTS = /^(gaussian|eva|orthogonal|mica|nora)$/i;

/** Settings of a start, which is judged by `init_lora_weights`, and ways of running that give the same result. */
const HARMLESS = /^(loftq|eva|corda|astra|lora_ga|velora|runtime)_config$/;

export const peftConfigSchema = z
  .looseObject({
    peft_type: z.literal('LORA', 'only LORA adapters are supported'),
    task_type: z.enum(['CAUSAL_LM', 'SEQ_2_SEQ_LM'], 'only adapters that generate text are supported').nullish(),
    base_model_name_or_path: z.string().nullish(),
    revision: z.string().nullish(),
    r: z.int().positive().default(8),
    lora_alpha: z.number().positive().default(8),
    use_rslora: z.boolean().default(false),
    rank_pattern: byModule(z.int().positive()),
    alpha_pattern: byModule(z.number().nonnegative()),
    target_modules: modules,
    exclude_modules: modules,
    layers_to_transform: z.union([z.int(), z.array(z.int())]).nullish(),
    init_lora_weights: z
      .union([z.boolean(), z.string()])
      .refine((start) => typeof start === 'boolean' || PLAIN_STARTS.test(start), {
        error: ({ input }) =>
          `"${String(input)}" alters the base's weights, which is not supported. Save the adapter as plain LoRA ` +
          "(PEFT's path_initial_model_for_weight_conversion), or merge it into its base with PEFT.",
      })
      .nullish(),
    // Each of these changes what the same tensors mean, or adds others.
    fan_in_fan_out: unset,
    alora_invocation_tokens: unset,
    layer_replication: unset,
    lora_bias: unset,
    trainable_token_indices: unset,
    target_parameters: unset,
  })
  // PEFT names its variants so: use_dora, use_qalora, use_bdlora, arrow_config, kasa_config, monteclora_config and any to come.
  .superRefine((config, context) => {
    for (const [key, value] of Object.entries(config)) {
      const isVariant = /^use_|_config$/.test(key) && key !== 'use_rslora' && !HARMLESS.test(key);
      if (isVariant && !unset.safeParse(value).success) {
        context.addIssue({ code: 'custom', path: [key], message: UNSUPPORTED });
      }
    }
  });

export type PeftConfig = z.infer<typeof peftConfigSchema>;

function matches(wanted: string | readonly string[], module: string): boolean {
  if (typeof wanted === 'string') return fullMatch(wanted).test(module);
  return wanted.some((name) => module === name || module.endsWith(`.${name}`));
}

/** The key that leaves a projection, such as `model.layers.0.mlp.up_proj`, without an adapter. Undefined if it has one. */
export function keyLeavingOut(config: PeftConfig, module: string): string | undefined {
  const targets = config.target_modules ?? ['q_proj', 'v_proj'];
  if (matches(config.exclude_modules ?? [], module)) return 'exclude_modules';
  if (targets !== 'all-linear' && !matches(targets, module)) return 'target_modules';
  const layers = [config.layers_to_transform ?? []].flat();
  if (layers.length === 0 || (Array.isArray(targets) && targets.includes(module))) return undefined;
  return layers.includes(Number(/\.(\d+)\./.exec(module)?.[1])) ? undefined : 'layers_to_transform';
}

/** For a tensor that is no half of a projection's adapter. It names the key that put it there. */
export function strayTensorError(tensor: string, config: PeftConfig, fileName: string): InputError {
  const isSaved = Array.isArray(config.modules_to_save) && config.modules_to_save.length > 0;
  const key = tensor.endsWith('.bias')
    ? 'bias'
    : isSaved && !tensor.includes('.lora_')
      ? 'modules_to_save'
      : 'target_modules';
  return new InputError(
    `${fileName}: tensor ${tensor}: only LoRA on the layers' projections is supported (see ${key})`,
  );
}
