/** Says in plain words why a run is not learning, from the end of its log. It keeps no state, so a finding clears itself. */
import { methodOf } from '../../methods/registry.ts';
import { answersNotFound } from './answers.ts';
import { paysForTask, type Finding, type LoggedRun } from './finding.ts';
import { gamedReward } from './gaming.ts';
import { answersBelowBaseline, confidencesBelowBaseline, constantConfidences } from './held-out.ts';
import { flatGroups, idleLearningRate, idleRewards } from './rewards.ts';
import { entropyCollapse, noValidFormats, truncation } from './rollouts.ts';

type Check = (run: LoggedRun) => Finding | Finding[] | undefined;

/** Causes come before what they cause. */
const CHECKS: readonly Check[] = [
  truncation,
  noValidFormats,
  answersNotFound,
  idleRewards,
  entropyCollapse,
  flatGroups,
  idleLearningRate,
];
/** These hold a run to its task's aims, which a run with only other rewards does not share. */
const OF_THE_TASK: readonly Check[] = [constantConfidences, answersBelowBaseline, confidencesBelowBaseline];

export function diagnose(run: LoggedRun): Finding[] {
  if (methodOf(run.config).kind) return [];
  const gamed = gamedReward(run);
  const others = [...CHECKS, ...(paysForTask(run.config) ? OF_THE_TASK : [])].flatMap((check) => check(run) ?? []);
  // A gamed reward's rise is no good news, and more room to ramble would make it worse.
  const stillHolds = ({ isGoodNews, changes }: Finding): boolean => !isGoodNews && !changes.max_completion_length;
  return gamed.length > 0 ? [...gamed, ...others.filter(stillHolds)] : others;
}
