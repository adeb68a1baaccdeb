/**
 * Which slots of the KV pool are whose, during one call of the sampler. Prompts form a tree with a node for each token,
 * so rollouts share whatever their prompts have in common. A prompt that nobody holds stays until its slots are needed.
 */

/** Takes the keys of rows that only fill a pass. */
export const SPARE_SLOT = 0;

interface PromptToken {
  readonly id: number;
  readonly slot: number;
  readonly siblings: Map<number, PromptToken>;
  readonly children: Map<number, PromptToken>;
  holders: number;
}

/** One sequence's share of the pool. */
export interface Lease {
  readonly prompt: readonly PromptToken[];
  /** By position. */
  readonly slots: number[];
  /** How many of the prompt's tokens were in the pool already. */
  readonly found: number;
}

export class KvPool {
  private readonly free: number[];
  private readonly roots = new Map<number, PromptToken>();
  /** Longest idle first, and a token before its parent. */
  private readonly idle = new Set<PromptToken>();

  constructor(slots: number) {
    this.free = Array.from({ length: slots - 1 }, (_, i) => slots - 1 - i);
  }

  get available(): number {
    return this.free.length + this.idle.size;
  }

  /** How many of the available slots a lease of this prompt would take. */
  cost(promptIds: readonly number[]): number {
    return promptIds.length - this.find(promptIds).filter(({ holders }) => holders > 0).length;
  }

  /** There must be room for its `cost`. */
  lease(promptIds: readonly number[]): Lease {
    const prompt = this.find(promptIds);
    const found = prompt.length;
    for (const token of prompt) {
      token.holders++;
      this.idle.delete(token);
    }
    for (const id of promptIds.slice(found)) {
      const siblings = prompt.at(-1)?.children ?? this.roots;
      const token = { id, slot: this.take(), siblings, children: new Map<number, PromptToken>(), holders: 1 };
      siblings.set(id, token);
      prompt.push(token);
    }
    return { prompt, slots: prompt.map(({ slot }) => slot), found };
  }

  /** Makes room for `length` tokens, the prompt's included. False, and no change, if the pool has too little. */
  extend({ slots }: Lease, length: number): boolean {
    if (length - slots.length > this.available) return false;
    while (slots.length < length) slots.push(this.take());
    return true;
  }

  release({ prompt, slots }: Lease): void {
    for (const slot of slots.slice(prompt.length).reverse()) this.free.push(slot);
    for (const token of prompt.toReversed()) if (--token.holders === 0) this.idle.add(token);
  }

  private find(promptIds: readonly number[]): PromptToken[] {
    const found: PromptToken[] = [];
    for (const id of promptIds) {
      const token = (found.at(-1)?.children ?? this.roots).get(id);
      if (!token) break;
      found.push(token);
    }
    return found;
  }

  private take(): number {
    const slot = this.free.pop();
    if (slot !== undefined) return slot;
    const [oldest] = this.idle;
    this.idle.delete(oldest);
    oldest.siblings.delete(oldest.id);
    return oldest.slot;
  }
}
