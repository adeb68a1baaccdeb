/** Ways out for a config whose model does not fit. */
import { InputError } from '../../base/errors.ts';
import { SMOLLM2_135M, SMOLLM2_360M, SMOLVLM_256M } from '../../base/model-names.ts';
import { STARTER } from '../../base/starters.ts';
import { differingKeys } from '../../config/diff.ts';
import { hasPlainTask, methodOf, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import type { Architecture } from '../../model/types.ts';
import { knownModel } from './known-models.ts';
import { memoryVerdict, ModelTooLarge, type MemoryVerdict } from './memory.ts';
import { loraAdvice, smallModelAdvice, starterAdvice, type Advice } from './recipes.ts';

export interface ModelSwitch {
  readonly config: TrainConfig;
  /** Only what differs from the config before. */
  readonly changes: Partial<TrainConfig>;
  readonly reasons: Readonly<Partial<Record<ConfigKey, string>>>;
  readonly verdict: MemoryVerdict;
}

/** A switch must leave room for prompts of this length, or of the user's limit if that is less. */
const LEAST_PROMPT_TOKENS = 512;

function switched(before: TrainConfig, architecture: Architecture, advice: readonly Advice[]): ModelSwitch | undefined {
  const advised = advice.reduce<TrainConfig>((config, [values]) => ({ ...config, ...values }), before);
  const wanted = Math.min(advised.max_prompt_length ?? Infinity, architecture.maxPositions);
  let limit = wanted;
  while (!memoryVerdict(advised, architecture, limit).fits) {
    if (limit <= LEAST_PROMPT_TOKENS) return undefined;
    limit = Math.max(LEAST_PROMPT_TOKENS, 2 ** (Math.ceil(Math.log2(limit)) - 1));
  }
  const config = limit < wanted ? { ...advised, max_prompt_length: limit } : advised;
  const reasons = advice.flatMap(([values, reason]) => Object.keys(values).map((key) => [key, reason] as const));
  return {
    config,
    changes: Object.fromEntries(differingKeys([before, config]).map((key) => [key, config[key]])),
    reasons: {
      ...Object.fromEntries(reasons),
      max_prompt_length: 'Longer prompts would not fit. They are dropped and counted.',
    },
    verdict: memoryVerdict(config, architecture),
  };
}

function rename(model: string, reason: string): Advice[] {
  return [
    [{ model_name_or_path: model }, reason],
    [
      { model_revision: 'main', init_weights_from: null, chat_template: null, chat_template_kwargs: null },
      'It belongs to the other model.',
    ],
  ];
}

/** The smallest change first. The starter is offered when its architecture is given and the rows are generated. */
export function modelSwitches(config: TrainConfig, architecture: Architecture, starter?: Architecture): ModelSwitch[] {
  const toModel = (id: string, reason: string): ModelSwitch | undefined => {
    const model = knownModel(id);
    return model && switched(config, model.architecture, [...rename(id, reason), ...smallModelAdvice(config)]);
  };
  return [
    config.use_peft ? undefined : switched(config, architecture, loraAdvice(config)),
    ...(architecture.vision
      ? [toModel(SMOLVLM_256M, 'The smallest real model that sees images.')]
      : [
          toModel(SMOLLM2_135M, 'The smallest real model, and the one that these settings were chosen on.'),
          toModel(SMOLLM2_360M, 'A larger model that still fits. It takes about three times as long as the 135M one.'),
        ]),
    starter && config.dataset_name === STARTER && !hasPlainTask(config) && !methodOf(config).reasoningPreset
      ? switched(config, starter, [
          ...rename(STARTER, 'It comes with the app, and knows the generated cases.'),
          ...starterAdvice(config),
        ])
      : undefined,
  ]
    .filter((option) => option !== undefined)
    .filter(
      ({ config: { model_name_or_path: model } }, index, all) =>
        all.findIndex((other) => other.config.model_name_or_path === model) === index,
    );
}

/** As `--set` flags that a POSIX shell takes as they are. */
export function asFlags(changes: Partial<TrainConfig>): string {
  const typed = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return Object.entries(changes)
    .map(([key, value]) => `${key}=${typed(value)}`)
    .map((setting) => `--set ${setting.includes(' ') ? `"${setting}"` : setting}`)
    .join(' ');
}

/** The planner's refusal, with the first switch as flags. */
export function withSwitchAdvice(error: ModelTooLarge): InputError {
  const best = modelSwitches(error.config, error.architecture).at(0);
  if (!best) return error;
  return new InputError(
    `${error.config.model_name_or_path} does not fit. ${error.message}\n` +
      `These changes make the run fit and let it learn, with the same rewards and data. Add --fit to take them:\n  ${asFlags(best.changes)}`,
  );
}
