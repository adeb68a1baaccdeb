/** Hands items on in order: at once after a quiet spell, and otherwise together, at most once in `milliseconds`. An urgent one waits for no timer. */
export function batched<Item>(
  milliseconds: number,
  flush: (items: Item[]) => void,
): (item: Item, isUrgent?: boolean) => void {
  const queue: Item[] = [];
  let resting = false;
  const drain = (): void => {
    resting = queue.length > 0;
    if (!resting) return;
    setTimeout(drain, milliseconds);
    flush(queue.splice(0));
  };
  return (item, isUrgent) => {
    queue.push(item);
    if (!resting) drain();
    else if (isUrgent) flush(queue.splice(0));
  };
}

/** Runs `work` soon after each call, one at a time, and rests between runs for longer the longer that they take. */
export function coalesced(work: () => Promise<unknown>): () => void {
  let state: 'idle' | 'busy' | 'wanted again' = 'idle';
  const ask = (): void => {
    if (state !== 'idle') return void (state = 'wanted again');
    state = 'busy';
    const startedAt = performance.now();
    const rested = (): void => {
      const again = state === 'wanted again';
      state = 'idle';
      if (again) ask();
    };
    const rest = (): void => void setTimeout(rested, 2 * (performance.now() - startedAt));
    work().then(rest, rest);
  };
  return ask;
}
