/** The one place in the page that knows methods by name. A method's panel is a folder beside this file, and a line here. */
import type { TrainConfig } from '../../methods/registry.ts';
import { evoPiPanel } from './evo-pi/panel.ts';
import { grpoPanel } from './grpo/panel.ts';
import { multiAnswerPanel } from './multi-answer/panel.ts';
import type { MethodPanel, Offers } from './panel.ts';
import { rlprPanel } from './rlpr/panel.ts';
import { rosaPanel } from './rosa/panel.ts';
import { verifiableRlPanel } from './verifiable-rl/panel.tsx';

const PANELS = new Map<string, MethodPanel>([
  ['grpo', grpoPanel],
  ['multi-answer', multiAnswerPanel],
  ['rlpr', rlprPanel],
  ['rosa', rosaPanel],
  ['evo-pi', evoPiPanel],
  ['verifiable-rl', verifiableRlPanel],
]);

const USUAL: Offers = { hasEstimate: true, hasLoopCharts: true, hasRollouts: true, canMove: true };

export const ALL_PANELS: readonly MethodPanel[] = [...PANELS.values()];

/** A method that a program added has the plain task, unless it says otherwise, and so gets GRPO's panel. */
export function panelOf(config: Pick<TrainConfig, 'method'> | undefined): MethodPanel & Offers {
  return { ...USUAL, ...(config && (PANELS.get(config.method) ?? grpoPanel)) };
}
