/** What the page and its workers say about an episode that the user plays. */
import type { ChatMessage } from '../../base/chat.ts';
import type { Payment } from '../../rewards/score.ts';
import type { Episode, Exchange } from '../../tasks/turns/episode.ts';

export interface PlayRequest {
  /** From 0. It chooses the row, and the episode's randomness. */
  readonly episode: number;
  /** The user's, in the model's place. */
  readonly replies: readonly string[];
}

/** As far as it came. */
export interface Played extends Partial<Pick<Episode, 'ending' | 'success'>> {
  readonly opening: readonly ChatMessage[];
  readonly exchanges: readonly Exchange[];
  readonly state?: unknown;
  /** What the code wrote to `console`. */
  readonly log: string;
  /** Once it has ended. */
  readonly payment?: Payment;
  /** Say which rewards are missing from that, and why. */
  readonly notes?: readonly string[];
  readonly error?: string;
}
