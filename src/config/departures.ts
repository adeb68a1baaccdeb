/** What a run will send away from this machine. The app and the command line both say so before it does. */
import { officerOf, ROLES } from '../methods/evo-pi/config.ts';
import type { TrainConfig } from './keys.ts';
import { isTableRun } from '../methods/verifiable-rl/studio/config.ts';

export interface Departure {
  readonly url: string;
  /** A sentence or two. */
  readonly text: string;
}

const SENT = {
  judge: "each question, the model's reasoning and the principles. Images are not",
  editor:
    "the principles, and some failed training questions with the model's replies and the right answers. Images are not",
  supervisor: 'the names of the slots, and the cells of training and held-out rows',
};

/** Empty if nothing leaves. */
export function departures(config: TrainConfig): Departure[] {
  const urls = [
    ...ROLES.map((role) => [role, officerOf(config, role)?.url] as const),
    ['supervisor', isTableRun(config) ? config.vrl_supervisor_url : null] as const,
  ];
  return urls.flatMap(([role, url]) =>
    url ? { url, text: `Text is sent to ${url} for the ${role}: ${SENT[role]}.` } : [],
  );
}
