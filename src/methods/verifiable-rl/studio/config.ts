/** Verifiable RL's part of the config: its settings under `vrl_`, bar three that a run has keys for already. */
import { address, field, flag, optional, orWhenNone, text, type Conflict } from '../../../config/fields.ts';
import type { Preset, TrainConfig } from '../../../config/keys.ts';
import { settingKeys, STUDIO_PRESET, type TableSettings } from '../tables/keys.ts';

export const VERIFIABLE_RL = 'verifiable-rl';

const OWN_KEYS = { max_updates: 'max_steps', eval_steps: 'eval_steps', seed: 'seed' } as const;

type Prefixed<Values> = {
  [Name in Exclude<keyof Values, keyof typeof OWN_KEYS> & string as `vrl_${Name}`]: Values[Name];
};

function prefixed<Values extends object>(values: Values): Prefixed<Values> {
  const entries = Object.entries(values).filter(([name]) => !(name in OWN_KEYS));
  return Object.fromEntries(entries.map(([name, value]) => [`vrl_${name}`, value])) as Prefixed<Values>;
}

/** The path of a file, which is replaced by what the file holds before a run starts. Or that, written out. */
const slots = field<string | readonly unknown[]>('the path of a slots file, or its list of slots', (value) =>
  (typeof value === 'string' && value.trim() !== '') || Array.isArray(value) ? value : undefined,
);

export const verifiableRlKeys = {
  vrl_slots: optional(slots),
  vrl_embedding_model: orWhenNone(text, 'Xenova/all-MiniLM-L6-v2'),
  vrl_supervisor: optional(text),
  vrl_supervisor_url: optional(address),
  vrl_compare: flag.default(true),
  ...prefixed(settingKeys),
};

export function isTableRun(config: { readonly method: string } | undefined): boolean {
  return config?.method === VERIFIABLE_RL;
}

/** What comes before the first update: a classifier's epochs of pretraining, or a language model's supervised steps. */
export function warmUpLength(config: TrainConfig): number {
  return isTableRun(config) ? config.vrl_pretrain_epochs : config.sft_steps;
}

export function tableSettings(config: TrainConfig): TableSettings {
  const values: Readonly<Record<string, unknown>> = config;
  return {
    ...(Object.fromEntries(Object.keys(settingKeys).map((name) => [name, values[`vrl_${name}`]])) as TableSettings),
    max_updates: config.max_steps < 0 ? null : config.max_steps,
    eval_steps: config.eval_strategy === 'no' ? 0 : config.eval_steps,
    seed: config.seed,
  };
}

export function verifiableRlConflicts({
  vrl_supervisor,
  vrl_supervisor_url,
  init_weights_from,
}: TrainConfig): Conflict[] {
  const nameless = 'vrl_supervisor_url needs vrl_supervisor: the name of the model at that address.';
  const fresh = 'Verifiable RL always starts from new networks, so it takes no init_weights_from.';
  return [
    ...(vrl_supervisor_url !== null && vrl_supervisor === null
      ? [{ keys: ['vrl_supervisor_url'], message: nameless }]
      : []),
    ...(init_weights_from === null ? [] : [{ keys: ['init_weights_from', 'method'], message: fresh }]),
  ];
}

export const VERIFIABLE_RL_PRESET: Preset = {
  title: 'Verifiable RL: which test next?',
  description:
    'No language model: a small classifier learns which test to order next for each patient of a synthetic clinic, and when to stop. Or drop your own CSV. Nothing to download.',
  values: {
    method: VERIFIABLE_RL,
    dataset_name: 'starter',
    ...prefixed(STUDIO_PRESET),
    max_steps: STUDIO_PRESET.max_updates,
    eval_strategy: 'steps',
    eval_steps: 20,
    save_steps: 100,
  },
};
