import { expect, it } from 'vitest';
import { faultOf, placed, sheetOf, slotsOf } from './slot-sheet.ts';

const SLOTS = [
  { name: 'blood', columns: ['chol', 'fbs'], cost: 10 },
  { name: '__proto__', columns: ['age'], cost: 0.5 },
];
const sheet = sheetOf(SLOTS);

it('gives back the slots that it was made of', () => {
  expect(slotsOf(sheet)).toEqual(SLOTS);
});

it("joins a slot at that slot's cost, and keeps its own cost under a new name", () => {
  expect(slotsOf(placed(sheet, 'age', ' blood '))).toEqual([
    { name: 'blood', columns: ['chol', 'fbs', 'age'], cost: 10 },
  ]);
  expect(slotsOf(placed(sheet, 'age', 'intake'))[1]).toEqual({ name: 'intake', columns: ['age'], cost: 0.5 });
  expect(slotsOf(placed(sheet, 'fbs', 'sugar'))[1]).toEqual({ name: 'sugar', columns: ['fbs'], cost: 1 });
  expect(slotsOf(placed(sheet, 'age', undefined))).toEqual([SLOTS[0]]);
});

it('names what keeps the slots from being used', () => {
  expect(faultOf(SLOTS)).toBeUndefined();
  expect(faultOf(slotsOf(placed(sheet, 'age', ' ')))).toBe('Name a slot for age.');
  expect(faultOf(slotsOf({ ...sheet, costOf: new Map([['blood', '-1']]) }))).toContain('The cost of blood');
  expect(faultOf(slotsOf({ ...sheet, costOf: new Map([['blood', '']]) }))).toContain('The cost of blood');
});
