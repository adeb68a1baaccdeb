/**
 * Evo-PI, after "Evo-PI: Aligning Medical Reasoning via Evolving Principle-Guided Supervision" (Zheng et al., ACL 2026): a
 * frozen judge pays reasoning for following a bank of principles, and between rounds an editor revises the bank in the
 * light of the policy's failures.
 *
 * The paper's code was not available, so the rewards, prompts, files and rules of revision are our own design.
 */
import { z } from 'zod';
import { threeDigits } from '../../base/statistics.ts';
import { departure } from '../../rewards/reward.ts';
import type { RoundEvent } from '../../rl/events.ts';
import type { Method } from '../method.ts';
import {
  EVO_PI_REWARDS,
  evoPiConflicts,
  evoPiKeys,
  evoPiLack,
  modelFor,
  ROLES,
  RULES,
  type EvoPiConfig,
} from './config.ts';
import type { JudgeFile } from './evolution.ts';
import { presets } from './presets.ts';
import { bankSchema, readPrinciples, type Change, type PrinciplesFile } from './principles.ts';
import { evoPiTask } from './reply.ts';

const SENT = {
  judge: "each question, the model's reasoning and the principles. Images are not",
  editor:
    "the principles, and some failed training questions with the model's replies and the right answers. Images are not",
};

function changeLine({ op, id, before, after, reason }: Change): string {
  return `${op} ${id} ${JSON.stringify(after ?? before)}${reason && `: ${JSON.stringify(reason)}`}`;
}

/** The judge's check, or a revision of the principles. */
function describeRound({ step, round, files }: RoundEvent): string[] {
  const { banks = [] } = (files['principles.json'] ?? {}) as Partial<PrinciplesFile>;
  const { check, usage } = (files['judge.json'] ?? {}) as Partial<JudgeFile>;
  if (step === 0 && check) {
    const { auc, traces, follows, breaks, parrots, agrees = NaN } = check;
    return [
      `Judge check: AUC ${threeDigits(auc)} on ${traces} labelled traces. Following a principle scores ${threeDigits(follows)}, ` +
        `breaking it ${threeDigits(breaks)}, repeating it ${threeDigits(parrots)}, and a bare yes ${threeDigits(agrees)}.`,
    ];
  }
  if (round === undefined) return [];
  const spent = Object.entries(usage ?? {})
    .filter(([, { requests }]) => requests > 0)
    .map(
      ([role, used]) =>
        ` The ${role} has taken ${used.requests} requests and ${used.promptTokens + used.completionTokens} tokens.`,
    );
  const changes = banks.flatMap((bank) =>
    bank.history
      .filter((change) => change.round === bank.round)
      .map((change) => `  ${bank.modality}: ${changeLine(change)}`),
  );
  return [
    `Round ${round} has ended${changes.length > 0 ? '' : ', and the principles stay as they are'}.${spent.join('')}`,
    ...changes,
  ];
}

export const evoPi: Method<EvoPiConfig> = {
  name: 'evo-pi',
  title: 'Evo-PI',
  presets,
  keys: evoPiKeys,
  keyPrefix: 'evo_',
  // With these weights, any right answer outranks any wrong one.
  defaults: (given) => ({
    metric_for_best_model: 'accuracy',
    ...(!('reward_funcs' in given) && { reward_funcs: EVO_PI_REWARDS, reward_weights: [1, 0.1, 0.5] }),
  }),
  conflicts: evoPiConflicts,
  lack: evoPiLack,
  fileKeys: { evo_principles: readPrinciples },
  freeKeys: ['evo_rounds', 'evo_review', 'evo_judge', 'evo_judge_url', 'evo_editor', 'evo_editor_url'],
  // The way out for a run whose editor keeps failing.
  mayChange: (key, saved, config) => key === 'evo_mode' && saved.evo_mode === 'evolving' && config.evo_mode === 'fixed',

  task: evoPiTask,
  rewardNames: EVO_PI_REWARDS,
  hooks: async (config, inputs) => (await import('./hooks.ts')).evoPiHooks(config, inputs),
  files: {
    'principles.json': { schema: z.looseObject({ banks: z.array(bankSchema) }), key: 'evo_principles' },
    'judge.json': {},
  },

  departures: (config) => ROLES.flatMap((role) => departure(modelFor(config, role)?.url, role, SENT[role])),
  localJudges: (config) =>
    ROLES.flatMap((role) => modelFor(config, role) ?? []).flatMap(({ model, url }) =>
      url === null && model !== RULES ? model : [],
    ),
  headlineMetrics: ['question_only_accuracy', 'accuracy', 'shuffled_images/accuracy'],
  describeRound,
  reasoningPreset: 'smolvlm-evo-pi',
  trl: { obstacle: () => "Evo-PI's judge and editor run only in the studio." },
};
