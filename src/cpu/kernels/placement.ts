/** The records of gpu/kernels/placement.ts. */

@unmanaged
export class Token {
  position: i32;
  slot: i32;
  path: i32;
  reach: i32;
}

@unmanaged
export class Records<Record> {
  get(index: i32): Record {
    return changetype<Record>(changetype<usize>(this) + <usize>index * offsetof<Record>());
  }
}
