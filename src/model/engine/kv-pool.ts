/**
 * Which slots of the KV pool are whose. Prompts form a tree with a node for each token, so rollouts share whatever their
 * prompts have in common. What a rollout wrote joins the tree when it leaves, and stays until its slots are needed.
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
    for (const token of prompt) this.hold(token);
    for (const id of promptIds.slice(found)) this.append(prompt, id, this.take());
    return { prompt, slots: prompt.map(({ slot }) => slot), found };
  }

  /** Makes room for `length` tokens, the prompt's included. False, and no change, if the pool has too little. */
  extend({ slots }: Lease, length: number): boolean {
    if (length - slots.length > this.available) return false;
    while (slots.length < length) slots.push(this.take());
    return true;
  }

  /** `cachedIds` are the tokens whose keys its slots hold, the prompt's included. */
  release({ prompt, slots }: Lease, cachedIds: readonly number[]): void {
    const held = [...prompt];
    for (let position = prompt.length; position < cachedIds.length; position++) {
      const twin = this.childrenOf(held).get(cachedIds[position]);
      if (twin) {
        held.push(this.hold(twin));
        this.free.push(slots[position]);
      } else this.append(held, cachedIds[position], slots[position]);
    }
    for (const slot of slots.slice(held.length).reverse()) this.free.push(slot);
    for (const token of held.reverse()) if (--token.holders === 0) this.idle.add(token);
  }

  private hold(token: PromptToken): PromptToken {
    token.holders++;
    this.idle.delete(token);
    return token;
  }

  private append(path: PromptToken[], id: number, slot: number): void {
    const siblings = this.childrenOf(path);
    const token = { id, slot, siblings, children: new Map<number, PromptToken>(), holders: 1 };
    siblings.set(id, token);
    path.push(token);
  }

  private childrenOf(path: readonly PromptToken[]): Map<number, PromptToken> {
    return path.at(-1)?.children ?? this.roots;
  }

  private find(promptIds: readonly number[]): PromptToken[] {
    const found: PromptToken[] = [];
    for (const id of promptIds) {
      const token = this.childrenOf(found).get(id);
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
