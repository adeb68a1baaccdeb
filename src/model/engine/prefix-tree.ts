/**
 * Sequences as a tree in which every common prefix appears once: the system prompt for a whole step, a prompt for its
 * group, even the first tokens of rollouts that began alike. Packed depth-first, a token's descendants are the rows
 * that directly follow it.
 */
import { sum } from '../../base/statistics.ts';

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
  readonly tokens: number[];
  readonly spans: number[];
  readonly nodes: { readonly node: TreeNode; readonly firstSlot: number; readonly parentSpan: number }[];
}

export function pack(roots: readonly TreeNode[], firstSlot: number, firstSpan: number, parentSpan: number): Packing {
  const packing: Packing = { ids: [], tokens: [], spans: [], nodes: [] };
  function visit(node: TreeNode, parent: number): void {
    const slot = firstSlot + packing.ids.length;
    const span = firstSpan + packing.nodes.length;
    packing.nodes.push({ node, firstSlot: slot, parentSpan: parent });
    packing.spans.push(slot, slot + node.ids.length, parent, 0);
    node.ids.forEach((id, i) => {
      packing.ids.push(id);
      packing.tokens.push(node.position + i, slot + i, span, slot + node.size);
    });
    for (const child of node.children) visit(child, span);
  }
  for (const root of roots) visit(root, parentSpan);
  return packing;
}

/** Subtrees that run together; or one node alone, which stays in memory while the batches `under` it run. */
export interface MicroBatch {
  readonly roots: readonly TreeNode[];
  readonly under: readonly MicroBatch[];
}

/** Cuts trees so that a batch and all those above it never exceed `room` tokens. No sequence may be longer than that. */
export function microBatches(roots: readonly TreeNode[], room: number): MicroBatch[] {
  const batches: MicroBatch[] = [];
  let open: { roots: TreeNode[]; size: number } | undefined;
  for (const root of roots) {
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
