/**
 * A synthetic clinic, for a run that needs no file. Each complaint has one costly test that bears on it, so a policy
 * that asks first and then orders that test beats every fixed set of the same cost. None of this is medical advice.
 */
import { indices } from '../../../base/lists.ts';
import type { Random } from '../../../base/random.ts';
import { stream } from '../streams.ts';
import type { CaseTable, TableSlot } from '../types.ts';

export const CLINIC_SLOTS: readonly TableSlot[] = [
  { name: 'interview', columns: ['complaint', 'age'], cost: 5 },
  { name: 'vital signs', columns: ['pulse', 'temperature'], cost: 10 },
  { name: 'troponin test', columns: ['troponin'], cost: 30 },
  { name: 'ultrasound', columns: ['appendix_mm'], cost: 40 },
  { name: 'head scan', columns: ['head_scan'], cost: 60 },
  { name: 'vitamin D test', columns: ['vitamin_d'], cost: 20 },
];

const COLUMNS = ['patient_id', ...CLINIC_SLOTS.flatMap(({ columns }) => columns), 'admit'];

/** How common each is, and its chance of being serious at the age of 50. */
const COMPLAINTS = [
  { name: 'chest pain', weight: 3, risk: 0.3 },
  { name: 'belly pain', weight: 3, risk: 0.3 },
  { name: 'headache', weight: 2, risk: 0.25 },
  { name: 'check-up', weight: 2, risk: 0 },
] as const;

function patient(number: number, random: Random): string[] {
  const { name: complaint, risk } = COMPLAINTS[random.weighted(COMPLAINTS.map(({ weight }) => weight))];
  const age = 18 + random.integer(70);
  const isIll = random.next() < risk * (0.5 + age / 100);
  const illWith = (cause: typeof complaint): number => Number(isIll && complaint === cause);
  const around = (centre: number, spread: number): number => centre + spread * random.normal();
  const showsBleed = random.next() < (illWith('headache') ? 0.95 : 0.005);
  return [
    `P${String(number).padStart(5, '0')}`,
    complaint,
    String(age),
    around(74 + 6 * Number(isIll), 11).toFixed(0),
    around(36.8 + 0.4 * illWith('belly pain'), 0.4).toFixed(1),
    Math.exp(around(1.6 + 2.6 * illWith('chest pain'), 0.6)).toFixed(1),
    // The appendix is not always found.
    random.next() < 0.03 ? '' : around(4.5 + 4 * illWith('belly pain'), 1).toFixed(1),
    showsBleed ? 'bleed' : 'clear',
    Math.exp(around(3.4, 0.35)).toFixed(0),
    isIll ? 'yes' : 'no',
  ];
}

/** The label is `admit`. A row depends only on its number, from `first`, so tables with other numbers share none. */
export function clinicTable(rows = 2500, first = 1): CaseTable {
  return {
    name: 'the synthetic clinic',
    columns: COLUMNS,
    rows: indices(rows).map((row) => patient(first + row, stream(0, 'clinic', first + row))),
  };
}
