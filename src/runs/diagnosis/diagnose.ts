/** Says in plain words why a run is not learning, from the end of its log. It keeps no state, so a finding clears itself. */
import { methodOf } from '../../methods/registry.ts';
import type { Finding, LoggedRun } from './finding.ts';
import { answersBelowBaseline, confidencesBelowBaseline, constantConfidences } from './held-out.ts';
import { entropyCollapse, flatGroups, noValidFormats, truncation } from './rollouts.ts';

/** Causes come before what they cause. */
const CHECKS = [
  truncation,
  noValidFormats,
  entropyCollapse,
  flatGroups,
  constantConfidences,
  answersBelowBaseline,
  confidencesBelowBaseline,
];

export function diagnose(run: LoggedRun): Finding[] {
  return methodOf(run.config).kind ? [] : CHECKS.flatMap((check) => check(run) ?? []);
}
