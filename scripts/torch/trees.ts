/** This side's account of python/twin/forest.py: a tree for each prompt, and the slot of each token that has been run. */
import type { Sequence } from '../../src/model/policy.ts';
import type { TwinProcess } from './python.ts';

type Prompted = Pick<Sequence, 'promptIds'>;

export class Trees {
  private readonly trees = new Map<string, number>();
  /** For each tree, by a token's parent and id. */
  private readonly slots: Map<string, number>[] = [];
  private waiting: [tree: number, parent: number, id: number][] = [];

  private constructor(
    private readonly python: TwinProcess,
    readonly trains: boolean,
  ) {}

  /** `room` is the most tokens that each of `members` will add after its prompt. */
  static async plant(python: TwinProcess, members: readonly Prompted[], room: number, trains: boolean): Promise<Trees> {
    const planted = new Trees(python, trains);
    const sizes: number[] = [];
    for (const { promptIds } of members) {
      if (!planted.has({ promptIds })) {
        planted.trees.set(promptIds.join(), sizes.length);
        planted.slots.push(new Map());
        sizes.push(promptIds.length);
      }
      sizes[planted.treeOf({ promptIds })] += room;
    }
    await python.call('plant', { trees: sizes.length, capacity: Math.max(...sizes), trains });
    return planted;
  }

  has({ promptIds }: Prompted): boolean {
    return this.trees.has(promptIds.join());
  }

  treeOf({ promptIds }: Prompted): number {
    return this.trees.get(promptIds.join())!;
  }

  /** The slot of each of `ids`. Those that are new are run by the next `grow`. */
  place(tree: number, ids: readonly number[]): number[] {
    const slots = this.slots[tree];
    let parent = -1;
    return ids.map((id) => {
      const key = `${parent} ${id}`;
      if (!slots.has(key)) {
        slots.set(key, slots.size);
        this.waiting.push([tree, parent, id]);
      }
      return (parent = slots.get(key)!);
    });
  }

  async grow(): Promise<void> {
    if (this.waiting.length > 0) await this.python.call('grow', { tokens: this.waiting });
    this.waiting = [];
  }
}
