/** Which rows are learned from and which are held out. A row and its copies stay on one side. */
import { indices } from '../../../base/lists.ts';
import { sum } from '../../../base/statistics.ts';
import { quote } from '../../../data/table.ts';
import { DataError } from '../errors.ts';
import { stream } from '../streams.ts';
import type { CaseTable, Label } from '../types.ts';
import { someRows } from './cells.ts';
import { contentsOf, originalsOf } from './copies.ts';
import { labelsOf } from './label.ts';
import type { TableSettings } from './settings.ts';

/** A held-out row is surely a copy of a training row if chance would give fewer such rows than this. */
const UNLIKELY = 0.05;

type CopyGroup = readonly number[];

/** As near to `count` rows as whole groups come, with at least one group on each side. */
function heldAmong(groups: readonly CopyGroup[], count: number): CopyGroup {
  let room = count;
  const held = groups.filter(({ length }) => {
    const fits = length <= room;
    if (fits) room -= length;
    return fits;
  });
  return held.length > 0 ? held.flat() : groups.reduce((least, group) => (group.length < least.length ? group : least));
}

/** Holds out a share of each class. The rows of a group go together. */
export function split(
  table: CaseTable,
  label: Label,
  groups: readonly CopyGroup[],
  { seed, held_out_share: share }: TableSettings,
): [train: CaseTable, heldOut: CaseTable] {
  const labels = labelsOf(table, label);
  const rarer = Number(sum(labels) < labels.length / 2);
  const classOf = (group: CopyGroup): number => (group.some((row) => labels[row] === rarer) ? rarer : 1 - rarer);
  const held = new Set(
    [0, 1].flatMap((wanted) => {
      const ofClass = groups.filter((group) => classOf(group) === wanted);
      const rows = sum(ofClass.map(({ length }) => length));
      if (ofClass.length < 2) {
        const value = quote(wanted ? label.positive : label.negative);
        const which = rows === 1 ? 'only one row has' : 'copies aside, at most one row has';
        throw new DataError(`${table.name}: ${which} ${value}, so it cannot be both learned and held out.`);
      }
      const count = Math.min(Math.max(1, Math.round(share * rows)), rows - 1);
      return heldAmong(stream(seed, 'split', wanted).shuffled(ofClass), count);
    }),
  );
  const side = (isHeld: boolean): number[] => indices(labels.length).filter((row) => held.has(row) === isHeld);
  return [someRows(table, side(false)), someRows(table, side(true))];
}

/**
 * The training rows that a held-out table has no copy of. Where that would take most of a class, the two tables are
 * much the same one, and no choice of rows makes its scores honest.
 */
export function apartFrom(
  heldOut: CaseTable,
  train: CaseTable,
  label: Label,
  columns: readonly string[],
  onNotice: (text: string) => void,
): CaseTable {
  const theirs = contentsOf(heldOut, columns);
  const held = new Set(theirs);
  const shared = originalsOf(train, columns).filter(({ content, isCommon }) => !isCommon && held.has(content));
  const copies = new Set(shared.flatMap(({ rows, byChance }) => (byChance < UNLIKELY ? rows : [])));
  const labels = labelsOf(train, label);
  const kept = indices(labels.length).filter((row) => !copies.has(row));
  const leavesEnough = [0, 1].every(
    (wanted) =>
      2 * kept.filter((row) => labels[row] === wanted).length > labels.filter((each) => each === wanted).length,
  );
  if (copies.size > 0 && leavesEnough) {
    onNotice(`${train.name}: ${copies.size} of its rows are also in ${heldOut.name}, and are not trained on.`);
    return someRows(train, kept);
  }
  const known = new Set(shared.map(({ content }) => content));
  const count = theirs.filter((content) => known.has(content)).length;
  if (copies.size > 0 || count > theirs.length / 2)
    onNotice(
      `${heldOut.name}: ${count} of ${theirs.length} held-out rows are also training rows, which flatters their scores.`,
    );
  return train;
}
