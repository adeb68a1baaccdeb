/** Evo-PI's part of the config. */
import { messageOf } from '../../base/errors.ts';
import { SMOLLM2_135M, SMOLLM2_360M, SMOLVLM_256M } from '../../base/model-names.ts';
import {
  address,
  field,
  flag,
  integer,
  oneOf,
  optional,
  text,
  type Conflict,
  type ValuesOf,
} from '../../config/fields.ts';
import type { SharedConfig } from '../../config/keys.ts';
import type { NamedJudge } from '../../rewards/judge/open.ts';
import { MOST_PRINCIPLES, parsePrinciples } from './principles.ts';

export const EVO_PI_REWARDS = ['accuracy', 'format', 'principles'] as const;

/** In place of a model's name: the starter's judge or editor, which is a few rules about toy scans. */
export const RULES = 'rules';

export const ROLES = ['judge', 'editor'] as const;
export type Role = (typeof ROLES)[number];

/** The path of a file, which is replaced by what the file holds before a run starts. Or that, written out. */
const principles = field<string | object>('the path of a principles.json, or its contents', (value) =>
  (typeof value === 'string' && value.trim() !== '') || (typeof value === 'object' && value !== null)
    ? value
    : undefined,
);

export const evoPiKeys = {
  evo_mode: oneOf(['evolving', 'fixed', 'none']).default('evolving'),
  evo_rounds: integer(1, 1000).default(3),
  evo_principles: optional(principles),
  evo_max_principles: integer(1, MOST_PRINCIPLES).default(10),
  evo_modality: optional(text),
  evo_review: flag.default(false),
  evo_judge: optional(text),
  evo_judge_url: optional(address),
  evo_judge_check: flag.default(true),
  evo_editor: optional(text),
  evo_editor_url: optional(address),
  evo_editor_traces: integer(1, 256).default(8),
};

export type EvoPiConfig = SharedConfig & ValuesOf<typeof evoPiKeys>;

export function usesPrinciples(config: EvoPiConfig): boolean {
  return config.method === 'evo-pi' && config.evo_mode !== 'none' && config.reward_funcs.includes('principles');
}

/** The judge is the base model unless one is named, and the editor is the judge. Undefined if the run has no use for one. */
export function modelFor(config: EvoPiConfig, role: Role): NamedJudge | undefined {
  if (!usesPrinciples(config) || (role === 'editor' && config.evo_mode !== 'evolving')) return undefined;
  return role === 'editor' && config.evo_editor !== null
    ? { model: config.evo_editor, url: config.evo_editor_url }
    : { model: config.evo_judge ?? config.model_name_or_path, url: config.evo_judge_url };
}

/** None gave a usable revision when it was tried, and a run would stop for that after its second round. */
const TOO_SMALL_TO_EDIT = [SMOLVLM_256M, SMOLLM2_135M, SMOLLM2_360M];

/** A model that the user names for a role is theirs to try. */
export function evoPiLack(config: EvoPiConfig): string | undefined {
  if (config.evo_judge === null && modelFor(config, 'judge')?.model === SMOLVLM_256M) {
    return 'As its own judge, this model pays a bare "Yes" above real reasoning, and soon writes nothing else. Name a stronger judge (evo_judge), or train without principles (evo_mode: none).';
  }
  if (config.evo_editor === null && TOO_SMALL_TO_EDIT.includes(modelFor(config, 'editor')?.model ?? '')) {
    return 'The judge is too small to revise the principles. Name an editor (evo_editor), or keep the principles fixed (evo_mode: fixed).';
  }
  return undefined;
}

export function evoPiConflicts(config: EvoPiConfig): Conflict[] {
  const conflicts = ROLES.flatMap((role): Conflict[] => {
    const [model, url] = [`evo_${role}`, `evo_${role}_url`] as const;
    if (config[url] === null || (config[model] ?? RULES) !== RULES) return [];
    return [{ keys: [model, url], message: `${url} needs ${model}: the name of the model at that address.` }];
  });
  if (config.evo_principles === null || typeof config.evo_principles === 'string') return conflicts;
  try {
    parsePrinciples(config.evo_principles, 'evo_principles');
    return conflicts;
  } catch (error) {
    return [...conflicts, { keys: ['evo_principles'], message: messageOf(error) }];
  }
}
