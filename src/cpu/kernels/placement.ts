/** The records of gpu/kernels/placement.ts. */

export const NO_SPAN: i32 = -1;

@unmanaged
export class Token {
  position: i32;
  slot: i32;
  span: i32;
  subtreeEnd: i32;
}

@unmanaged
export class Span {
  start: i32;
  end: i32;
  parent: i32;
  padding: i32;
}

@unmanaged
export class Records<Record> {
  get(index: i32): Record {
    return changetype<Record>(changetype<usize>(this) + <usize>index * offsetof<Record>());
  }
}
