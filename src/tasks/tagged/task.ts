/** Answers, and perhaps a confidence for each, between tags. `format_pattern` says which tags. */
import { mean } from '../../base/statistics.ts';
import type { Metrics, RunPosition, SavedPrompt, Task } from '../task.ts';
import { answerCount, PATTERNS, type TaggedConfig } from './config.ts';
import { answersSoFar, describeCompletion } from './describe.ts';
import { evaluateGroups } from './evaluate.ts';
import { grammarOf } from './grammar.ts';
import { conversation, inheritedPrompt } from './prompts.ts';
import { readCompletion, type Reading } from './reading.ts';
import { correctInTop, entropyDecay, entropyShare, LOG_NAMES, rampProgress, rewardsOf, weightsAt } from './rewards.ts';
import { selfTeaching } from './self-teaching.ts';
import { checkSetUp, setUpNotices } from './set-up.ts';
import { surveyRows } from './survey.ts';
import { exampleReply, warmUpTargets } from './warm-up.ts';

function grammarNote(config: TaggedConfig, labels: number | undefined): string {
  if (!config.constrained_decoding) return 'Grammar off';
  if (labels !== undefined) return `Grammar on, with answers from ${labels.toLocaleString('en')} labels`;
  return `Grammar on, with free answers${config.answer_slot === 'labels' ? ' for want of saved labels' : ''}`;
}

function rankingMetrics(config: TaggedConfig, readings: readonly Reading[]): Metrics {
  if (PATTERNS[config.format_pattern].family !== 'multi') return {};
  const count = config.num_candidates ?? 1;
  const hits = (top: number): number[] => readings.map((reading) => correctInTop(top, reading, config));
  return {
    'pass@1': mean(hits(1)),
    [`pass@${count}`]: mean(hits(count).map(Math.sign)),
    num_correct: mean(hits(count)),
  };
}

export function taggedTask(config: TaggedConfig, saved?: SavedPrompt<TaggedConfig>, vocabularySize = NaN): Task {
  const system = inheritedPrompt(config, saved);
  const labels = saved?.labels ?? [];
  const slots = answerCount(PATTERNS[config.format_pattern], config.num_candidates);
  const hasLabels = config.answer_slot === 'labels' && labels.length >= slots;
  const guided = { ...config, answer_slot: hasLabels ? 'labels' : 'free' } as const;
  // Outside training there is one yardstick: an adaptive Brier weight at its end, and the entropy reward before its decay.
  const weights = (position?: RunPosition): readonly number[] =>
    weightsAt(config, position ? rampProgress(config.adaptive_brier_ramp_start_step, position) : 1);

  return {
    systemPrompt: system,
    // They are the user's data, so they go with the weights only if the grammar needs them.
    labels: hasLabels && config.constrained_decoding ? labels : [],
    messages: (row) => conversation(system, row),
    describe: (reply, references) => describeCompletion(config, reply, references),
    score: ({ text, meanEntropy = NaN }, references, position) =>
      rewardsOf(config, {
        reading: readCompletion(config, text, references),
        entropy: entropyShare(meanEntropy, vocabularySize) * (position ? entropyDecay(config, position) : 1),
      }),
    grammar: (tokenizer) => (config.constrained_decoding ? grammarOf(guided, labels, tokenizer) : undefined),
    warmUpTarget: warmUpTargets(config, []),
    selfTeaching: selfTeaching(config),
    metrics(groups, position) {
      const readings = groups.flatMap(({ row, rollouts }) =>
        rollouts.map(({ text }) => readCompletion(config, text, row)),
      );
      const brier = config.enable_adaptive_brier ? config.reward_funcs.indexOf('brier') : -1;
      return { ...rankingMetrics(config, readings), ...(brier >= 0 && { brier_weight: weights(position)[brier] }) };
    },
    evaluate: (groups) => evaluateGroups(config, groups),
    async prepare({ train }, { size }) {
      checkSetUp(config);
      const survey = await surveyRows(config, train);
      return {
        ...taggedTask(config, { config, labels: survey.labels.map(({ text }) => text) }, size),
        warmUpTarget: warmUpTargets(config, survey.labels),
        notices: [...setUpNotices(config), ...survey.notices],
      };
    },
    weights,
    logNames: LOG_NAMES,
    exampleReply: (answers, others) => exampleReply(config, answers, others),
    answersSoFar,
    grammarNote: grammarNote(config, hasLabels ? labels.length : undefined),
    formatKey: 'format_pattern',
  };
}
