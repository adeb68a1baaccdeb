/**
 * The cases that `dataset_name: starter` means: short, readable, made on demand, each with its exact posterior.
 *
 * Drawn patients are kept or redrawn only for what their text shows (how many findings, and which), never for their
 * condition. That changes how often a text comes up, but not the condition's distribution given the text.
 */
import { hashKey, Random } from '../../base/random.ts';
import {
  AGE_GROUPS,
  CONDITIONS,
  FINDINGS,
  findingChance,
  posteriorOf,
  type Finding,
  type Presentation,
} from './clinic-model.ts';
import type { GeneratedSplit, Row } from '../../data/dataset.ts';

export interface ClinicCase extends Row {
  readonly posterior: Readonly<Record<string, number>>;
}

const MIN_FINDINGS = 2;
const MAX_FINDINGS = 5;
/** One set of findings in this many is held out. */
const HELD_OUT_EVERY = 4;
const STREAM = { train: 0xc11, 'held-out': 0xc12 } as const;

/** Age plays no part, so a held-out set of findings is never seen in training, at any age. */
function splitOf(findings: readonly Finding[]): GeneratedSplit {
  const key = hashKey(...findings.map((finding) => FINDINGS.indexOf(finding)));
  return key % HELD_OUT_EVERY === 0 ? 'held-out' : 'train';
}

function describe({ ageGroup, findings }: Presentation): string {
  return `${AGE_GROUPS[ageGroup]} has ${findings.slice(0, -1).join(', ')} and ${findings[findings.length - 1]}.`;
}

/** Any index from 0 up names a case, always the same one. */
export function clinicCase(split: GeneratedSplit, index: number): ClinicCase {
  const random = new Random(STREAM[split], index);
  for (;;) {
    const ageGroup = random.integer(AGE_GROUPS.length);
    const prevalences = CONDITIONS.map(({ prevalence }) => prevalence[ageGroup]);
    const condition = CONDITIONS[random.weighted(prevalences)];
    const findings = FINDINGS.filter((finding) => random.next() < findingChance(condition, finding));
    if (findings.length < MIN_FINDINGS || findings.length > MAX_FINDINGS || splitOf(findings) !== split) continue;
    const presentation = { ageGroup, findings };
    return { problem: describe(presentation), answers: [condition.name], posterior: posteriorOf(presentation) };
  }
}
