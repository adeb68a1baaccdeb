/** An update's metrics. The losses are those of its new examples before it trains on them, and so cost no read-back. */
import { mean, sum } from '../../../base/statistics.ts';
import type { LabelledCases } from '../cases.ts';
import type { VerifiableRLConfig } from '../config.ts';
import { costOf, slotsIn } from '../masks.ts';
import type { Example } from '../replay.ts';
import { terminalReward } from '../targets.ts';
import type { Metrics } from '../types.ts';
import type { Experience } from './block.ts';

const ln = (probability: number): number => Math.log(probability + 1e-8);

/** A measure with nothing to average is NaN. */
export function updateMetrics(
  { episodes, roots }: Experience,
  examples: readonly Example[],
  { cases, config }: { readonly cases: LabelledCases; readonly config: VerifiableRLConfig },
): Metrics {
  const { labels, layout } = cases;
  const policyLosses = roots.map(({ policy }, index) => {
    const { target } = examples[index];
    const terms = policy.map((share, action) =>
      config.expected_return ? share * (ln(share) - target[action]) : -target[action] * ln(share),
    );
    return sum(terms);
  });
  const classifierLosses = roots.flatMap(({ row, rollouts }) =>
    rollouts.map(({ probability }) => -ln(labels[row] === 1 ? probability : 1 - probability)),
  );
  const rewards = episodes.map(({ row, mask, queries, probability }) => {
    const repeats = queries.length - slotsIn(mask).length;
    const penalties = config.step_penalty * queries.length + config.repeat_penalty * repeats;
    const paid = config.slot_costs ? costOf(mask, layout.costs) : 0;
    return terminalReward(probability, labels[row], config) + penalties - paid;
  });
  return {
    reward: mean(rewards),
    mean_cost: mean(episodes.map(({ mask }) => costOf(mask, layout.costs))),
    mean_slots: mean(episodes.map(({ mask }) => slotsIn(mask).length)),
    policy_loss: mean(policyLosses),
    classifier_loss: mean(classifierLosses),
    entropy: mean(roots.map(({ policy }) => -sum(policy.map((share) => share * ln(share))))),
  };
}
