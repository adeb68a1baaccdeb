/** Which addresses of a memory are in use. A range takes the first gap that holds it, so that the memory grows only when it must. */
export class Heap {
  /** In order. The last goes on to the limit. */
  private readonly gaps: { start: number; end: number }[];

  constructor(start: number, limit: number) {
    this.gaps = [{ start, end: limit }];
  }

  /** Undefined if no gap is large enough. */
  take(bytes: number): number | undefined {
    const gap = this.gaps.find(({ start, end }) => end - start >= bytes);
    if (!gap) return undefined;
    gap.start += bytes;
    return gap.start - bytes;
  }

  release(start: number, bytes: number): void {
    const { gaps } = this;
    const next = gaps.findIndex((gap) => gap.start >= start + bytes);
    gaps.splice(next, 0, { start, end: start + bytes });
    for (const index of [next, next - 1]) {
      while (index >= 0 && gaps[index].end === gaps.at(index + 1)?.start)
        gaps[index].end = gaps.splice(index + 1, 1)[0].end;
    }
  }
}
