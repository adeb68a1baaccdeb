/**
 * Sequences as a tree in which every common prefix appears once: the system prompt for a whole step, a prompt for its
 * group, even the first tokens of rollouts that began alike. Packed depth-first, a token's descendants are the rows
 * that directly follow it.
 */
import { sum } from '../../base/statistics.ts';
import type { Token } from '../../gpu/kernels/placement.ts';

/** A run of tokens with no branch in it. */
export interface TreeNode {
  readonly ids: readonly number[];
  /** Of its first token. */
  readonly position: number;
  /** The sequences that hold at least its first token. One may end inside it. */
  readonly members: readonly number[];
  readonly children: readonly TreeNode[];
  /** Tokens in it and in all its descendants. */
  readonly size: number;
}

export function prefixTree(sequences: readonly (readonly number[])[]): TreeNode[] {
  function branches(members: readonly number[], position: number): number[][] {
    const byId = new Map<number, number[]>();
    for (const member of members) {
      if (position >= sequences[member].length) continue;
      const id = sequences[member][position];
      const branch = byId.get(id) ?? [];
      byId.set(id, branch);
      branch.push(member);
    }
    return [...byId.values()];
  }

  function grow(members: readonly number[], position: number): TreeNode {
    const ids: number[] = [];
    let next = [members];
    while (next.length === 1) {
      ids.push(sequences[next[0][0]][position + ids.length]);
      next = branches(next[0], position + ids.length);
    }
    const children = next.map((branch) => grow(branch, position + ids.length));
    return { ids, position, members, children, size: ids.length + sum(children.map(({ size }) => size)) };
  }

  return branches([...sequences.keys()], 0).map((members) => grow(members, 0));
}

/** Trees laid out in consecutive slots, with the records that attention reads (see gpu/kernels/placement.ts). */
export interface Packing {
  readonly ids: number[];
  readonly tokens: Token[];
  readonly paths: number[];
  readonly nodes: { readonly node: TreeNode; readonly firstSlot: number }[];
}

/** The slots before `firstSlot` hold what comes before the roots. */
export function pack(roots: readonly TreeNode[], firstSlot: number): Packing {
  const paths = Array.from({ length: firstSlot }, (_, slot) => slot);
  const packing: Packing = { ids: [], tokens: [], paths, nodes: [] };
  function visit(node: TreeNode, parentPath: number): void {
    const slot = firstSlot + packing.ids.length;
    // A first child carries on its parent's path, and the others start from a copy.
    const path = paths.length === parentPath + node.position ? parentPath : paths.length;
    for (let i = 0; path !== parentPath && i < node.position; i++) paths.push(paths[parentPath + i]);
    packing.nodes.push({ node, firstSlot: slot });
    node.ids.forEach((id, i) => {
      packing.ids.push(id);
      paths.push(slot + i);
      packing.tokens.push({ position: node.position + i, slot: slot + i, path, reach: slot + node.size });
    });
    for (const child of node.children) visit(child, path);
  }
  for (const root of roots) visit(root, 0);
  return packing;
}

/** Subtrees that run together; or one node alone, which stays in memory while the batches `under` it run. */
export interface MicroBatch {
  readonly roots: readonly TreeNode[];
  readonly under: readonly MicroBatch[];
}

/** A pass costs a card about as much as this many tokens, so a shorter prefix is run again rather than alone. */
export const SHORTEST_ALONE = 32;

/** Trees that fit `room`, or that open with a prefix worth a pass of its own. */
function loosened(root: TreeNode, room: number): TreeNode[] {
  const { ids, position, members, children, size } = root;
  if (size <= room || ids.length >= SHORTEST_ALONE) return [root];
  const parts: TreeNode[][] = [];
  for (const child of children) {
    const open = parts.at(-1);
    if (open && ids.length + sum([...open, child].map((node) => node.size)) <= room) open.push(child);
    else parts.push([child]);
  }
  const goingOn = new Set(children.flatMap((child) => child.members));
  return parts.flatMap((part, index) => {
    const ending = index === 0 ? members.filter((member) => !goingOn.has(member)) : [];
    const own = { position, members: [...ending, ...part.flatMap((node) => node.members)] };
    const whole = ids.length + sum(part.map((node) => node.size));
    if (part.length > 1) return [{ ...own, ids, children: part, size: whole }];
    return loosened({ ...own, ids: [...ids, ...part[0].ids], children: part[0].children, size: whole }, room);
  });
}

/** Cuts trees so that a batch and all those above it never exceed `room` tokens. No sequence may be longer than that. */
export function microBatches(roots: readonly TreeNode[], room: number): MicroBatch[] {
  const batches: MicroBatch[] = [];
  let open: { roots: TreeNode[]; size: number } | undefined;
  for (const root of roots.flatMap((tree) => loosened(tree, room))) {
    if (root.size > room) {
      const alone = { ...root, children: [], size: root.ids.length };
      batches.push({ roots: [alone], under: microBatches(root.children, room - alone.size) });
      continue;
    }
    if (!open || open.size + root.size > room) {
      open = { roots: [], size: 0 };
      batches.push({ roots: open.roots, under: [] });
    }
    open.roots.push(root);
    open.size += root.size;
  }
  return batches;
}

/** A prefix that is run again counts again. */
export function rowsIn(batches: readonly MicroBatch[]): number {
  return sum(batches.map(({ roots, under }) => sum(roots.map(({ size }) => size)) + rowsIn(under)));
}
