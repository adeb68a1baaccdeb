import type { RosaDetail } from '../../../methods/rosa/evaluate.ts';
import type { Stage } from '../stages.ts';

type RosaStage = Stage<RosaDetail> & { readonly detail: RosaDetail };

/** Those with what the charts need, which an imported run, or one of another method, lacks. */
export function detailed(stages: readonly Stage[]): RosaStage[] {
  return stages.filter((stage): stage is RosaStage => {
    const { rewards, passAtK } = (stage.detail ?? {}) as Partial<RosaDetail>;
    return Array.isArray(rewards) && Array.isArray(passAtK);
  });
}

export function rewardLabel(name: string): string {
  return name.replaceAll('_', ' ');
}
