/** Counting, cutting and grouping lists. */

/** 0, 1, ..., count - 1. */
export function indices(count: number): number[] {
  const list = new Array<number>(count);
  for (let index = 0; index < count; index++) list[index] = index;
  return list;
}

export function batchesOf<Item>(items: readonly Item[], size: number): Item[][] {
  return indices(Math.ceil(items.length / size)).map((batch) => items.slice(batch * size, (batch + 1) * size));
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Each item with its count, most frequent first, and in order of first appearance among equals. */
export function tally<Item>(items: Iterable<Item>): [item: Item, count: number][] {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}
