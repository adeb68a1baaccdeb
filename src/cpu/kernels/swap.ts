/** Exchanges the contents of two buffers of one size, with no third. */
import { Values } from './buffers';

@unmanaged
export class Swap {
  quads: i32;
  a: Values<v128>;
  b: Values<v128>;

  count(): i32 {
    return this.quads;
  }

  run(i: i32): void {
    const held = this.a.get(i);
    this.a.set(i, this.b.get(i));
    this.b.set(i, held);
  }
}
