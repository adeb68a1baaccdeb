/** Picks rows of a table by id, and adds rows back. Ids outside this shard of the table are left to the other shards. */
import { Matrix, quadOf, Values } from './buffers';
import { addTo } from './quads';

@unmanaged
class RowTransfer {
  rows: i32;
  across: i32;
  firstId: i32;
  firstRow: i32;
  tableRows: i32;
  ids: Values<i32>;
  table: Matrix;
  picked: Matrix;

  count(): i32 {
    return this.rows;
  }

  /** -1 if it is in another shard. */
  tableRowOf(row: i32): i32 {
    const found = this.ids.get(this.firstId + row) - this.firstRow;
    return found >= 0 && found < this.tableRows ? found : -1;
  }
}

@unmanaged
export class GatherRows extends RowTransfer {
  run(row: i32): void {
    const table = this.table;
    const source = this.tableRowOf(row);
    if (source < 0) return;
    for (let i = 0; i < this.across; i++)
      this.picked.set(row, i, quadOf(table.buffer, table.encoding, table.index(source, i)));
  }
}

const NOT_FIRST: u32 = 0x80000000;

/** Rows with the same id are chained by `links`, and the first of them adds them all, so that no two threads add to one row. */
@unmanaged
export class ScatterRows extends RowTransfer {
  links: Values<u32>;

  run(row: i32): void {
    const target = this.tableRowOf(row);
    if (target < 0 || this.links.get(this.firstId + row) >= NOT_FIRST) return;
    for (let gap = 1; gap > 0; row += gap) {
      for (let i = 0; i < this.across; i++) addTo(this.table.at(target, i), this.picked.get(row, i));
      gap = this.links.get(this.firstId + row) % NOT_FIRST;
    }
  }
}
