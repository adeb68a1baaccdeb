/** What the logged metrics are called on a chart, and how to read each. */
import type { CardProps } from '../charts/ChartCard.tsx';
import { SHARED_GLOSSES } from '../methods/glosses.ts';
import { ALL_PANELS } from '../methods/panels.ts';

const GLOSSES = new Map(
  [SHARED_GLOSSES, ...ALL_PANELS.map(({ metrics }) => metrics)].flatMap((own) => Object.entries(own ?? {})),
);

export function glossOf(name: string): Pick<CardProps, 'title' | 'hint'> {
  const gloss = GLOSSES.get(name);
  if (gloss) return { title: gloss[0], hint: gloss[1] };
  const [, heldOut, reward] = /^(eval_)?rewards\/(.+)\/mean$/.exec(name) ?? [];
  if (reward) return { title: `${heldOut ? 'Held-out reward' : 'Reward'}: ${reward}`, hint: 'Its unweighted mean.' };
  const source = name.startsWith('eval_') ? 'held-out rows' : "each step's batch";
  return { title: name, hint: `Against the step, as measured on ${source}.` };
}
