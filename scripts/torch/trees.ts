/** This side's account of python/torch_backend/forest.py: a tree for each prompt, and the slot of each token that has been run. */
import type { Sequence } from '../../src/model/policy.ts';
import type { PythonProcess } from './python.ts';

type Prompted = Pick<Sequence, 'promptIds'>;

/** Tokens that are about to be placed in a prompt's tree: `ids`, which start with the prompt, and up to `more` after them. */
export interface Path extends Prompted {
  readonly ids: readonly number[];
  readonly more: number;
}

export class Trees {
  private readonly trees = new Map<string, number>();
  /** For each tree, by a token's parent and id. */
  private readonly slots: Map<string, number>[] = [];
  /** Slots in each tree. */
  private capacity = 0;
  private waiting: [tree: number, parent: number, id: number][] = [];

  private constructor(
    private readonly python: PythonProcess,
    readonly trains: boolean,
  ) {}

  /** `room` is the most tokens that each of `members` will add after its prompt. */
  static async plant(
    python: PythonProcess,
    members: readonly Prompted[],
    room: number,
    trains: boolean,
  ): Promise<Trees> {
    const planted = new Trees(python, trains);
    const sizes: number[] = [];
    for (const { promptIds } of members) {
      if (!planted.trees.has(promptIds.join())) {
        planted.trees.set(promptIds.join(), sizes.length);
        planted.slots.push(new Map());
        sizes.push(promptIds.length);
      }
      sizes[planted.treeOf({ promptIds })] += room;
    }
    planted.capacity = Math.max(...sizes);
    await python.call('plant', { trees: sizes.length, capacity: planted.capacity, trains });
    return planted;
  }

  haveRoomFor(paths: readonly Path[]): boolean {
    const sizes = this.slots.map(({ size }) => size);
    return paths.every(({ promptIds, ids, more }) => {
      const tree = this.trees.get(promptIds.join());
      if (tree === undefined) return false;
      let slot: number | undefined = -1;
      const unplaced = ids.filter((id) => (slot = this.slots[tree].get(`${slot} ${id}`)) === undefined);
      return (sizes[tree] += unplaced.length + more) <= this.capacity;
    });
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
