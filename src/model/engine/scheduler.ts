/**
 * Which rollouts decode together. They start in order, as soon as the KV pool is likely to hold them beside those that are
 * under way, so a finished rollout's place is taken at once. Should the pool run out, the youngest waits again. It keeps
 * its tokens, and those that the pool has lost by the time that it returns are prefilled.
 *
 * It goes by the lengths seen in this call alone, so that a resumed run batches its rollouts as the first would have.
 */
import { sum } from '../../base/statistics.ts';
import type { KvPool, Lease } from './kv-pool.ts';

/** Tokens decoded between two read-backs. */
export const BURST = 8;

/** What a completion is taken to be, until one has ended. */
const FIRST_GUESS = 96;
/**
 * The share of its expected growth that a rollout is left room for. Rollouts that start at different times are half grown
 * on average, and a prefilled token costs far less than a pass, so it is a little under half. More would leave the pool part empty, and with less, more of them are turned out and prefilled again.
 */
const CLAIM = 0.4;

export interface Schedulable {
  readonly request: { readonly promptIds: readonly number[] };
  /** Prompt and completion. */
  readonly ids: readonly number[];
  /** Tokens that it may still take. */
  readonly room: number;
}

export interface Running<Draft extends Schedulable> {
  readonly draft: Draft;
  readonly lease: Lease;
  /** How many of its tokens are in the pool, or will be once the passes that are queued have run. */
  cached: number;
}

/** The position of its next input. The last token of a draft is in no slot yet. */
function nextPosition({ draft, cached }: Running<Schedulable>): number {
  return Math.max(cached, draft.ids.length - 1);
}

/** How many more passes it can use, after those that are queued. */
export function passesLeft(rollout: Running<Schedulable>): number {
  return Math.max(0, rollout.draft.ids.length - 1 + rollout.draft.room - nextPosition(rollout));
}

function writtenBy({ ids, request }: Schedulable): number {
  return ids.length - request.promptIds.length;
}

export class Scheduler<Draft extends Schedulable> {
  /** The next to start is last. */
  private readonly waiting: Draft[];
  private running: Running<Draft>[] = [];
  private readonly ended = { count: 0, tokens: 0 };

  constructor(
    drafts: readonly Draft[],
    private readonly pool: KvPool,
    /** The most rollouts at once. */
    private readonly wave: number,
  ) {
    this.waiting = drafts.filter(({ room }) => room > 0).reverse();
  }

  /** The rollouts of the next burst, each with slots for it; none when all have ended. No pass may be queued. */
  arrange(): readonly Running<Draft>[] {
    for (const rollout of this.running.filter(({ draft }) => draft.room === 0)) {
      this.release(rollout);
      this.ended.count++;
      this.ended.tokens += writtenBy(rollout.draft);
    }
    this.running = this.running.filter(({ draft }) => draft.room > 0);
    while (!this.reserve()) {
      const youngest = this.running.pop()!;
      this.release(youngest);
      this.waiting.push(youngest.draft);
    }
    this.admit();
    return this.running;
  }

  /** Reserves one more burst for the same rows, unless it would be better to `arrange` them again first. */
  goOn(): boolean {
    const rows = this.running.length;
    const live = this.running.filter((rollout) => passesLeft(rollout) > 0).length;
    return (live === rows || (this.waiting.length === 0 && live > 0.75 * rows)) && this.reserve();
  }

  private release({ draft, lease, cached }: Running<Draft>): void {
    this.pool.release(lease, draft.ids.slice(0, Math.min(cached, draft.ids.length - 1)));
  }

  private reserve(rollouts = this.running): boolean {
    return rollouts.every((rollout) =>
      this.pool.extend(rollout.lease, nextPosition(rollout) + Math.min(BURST, passesLeft(rollout))),
    );
  }

  private admit(): void {
    const { pool, waiting, running } = this;
    let claimed = sum(running.map(({ draft }) => this.claimOf(draft)));
    while (waiting.length > 0 && running.length < this.wave) {
      const draft = waiting[waiting.length - 1];
      // The last known token is each rollout's own first input, so that its logits are where a pass expects them.
      const shared = draft.ids.slice(0, -1);
      const needed = pool.cost(shared) + Math.min(BURST, draft.room);
      claimed += this.claimOf(draft);
      if (running.length > 0 && needed + claimed > pool.available) return;
      if (needed > pool.available) throw new Error('The KV pool cannot hold one rollout');
      const lease = pool.lease(shared);
      running.push({ draft: waiting.pop()!, lease, cached: lease.found });
      this.reserve(running.slice(-1));
    }
  }

  /** Slots beyond those of its next burst. One that has outlived the mean is taken to be half done. */
  private claimOf(draft: Draft): number {
    const { count, tokens } = this.ended;
    const written = writtenBy(draft);
    const expected = Math.max((count > 0 ? tokens / count : FIRST_GUESS) - written, written);
    return CLAIM * Math.max(0, Math.min(draft.room, expected) - BURST);
  }
}
