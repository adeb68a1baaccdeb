/**
 * The synthetic clinic's generative model. A patient has an age group and exactly one condition; given the condition,
 * each finding appears independently. The numbers are invented: nothing here is medical advice.
 */
import { sum } from '../../base/statistics.ts';

export const AGE_GROUPS = ['A child', 'An adult', 'An older adult'] as const;

export const FINDINGS = [
  'a fever',
  'a cough',
  'a sore throat',
  'a runny nose',
  'sneezing',
  'itchy eyes',
  'a headache',
  'facial pain',
  'an earache',
  'dizziness',
  'tiredness',
  'aching muscles',
  'shortness of breath',
  'chest pain',
  'nausea',
  'stomach cramps',
] as const;
export type Finding = (typeof FINDINGS)[number];

export interface Condition {
  readonly name: string;
  /** Relative frequency in each of the age groups. */
  readonly prevalence: readonly [number, number, number];
  /** The chance of each typical finding. */
  readonly typical: Partial<Record<Finding, number>>;
}

/** The chance of any other finding. It is above zero, so no case is ever certain. */
const BACKGROUND_CHANCE = 0.07;

export const CONDITIONS: readonly Condition[] = [
  {
    name: 'Common cold',
    prevalence: [4, 4, 3],
    typical: { 'a runny nose': 0.7, sneezing: 0.5, 'a sore throat': 0.5, 'a cough': 0.5, 'a headache': 0.2 },
  },
  {
    name: 'Influenza',
    prevalence: [3, 3, 4],
    typical: { 'a fever': 0.7, 'aching muscles': 0.6, tiredness: 0.6, 'a cough': 0.5, 'a headache': 0.4 },
  },
  {
    name: 'Strep throat',
    prevalence: [4, 2, 1],
    typical: { 'a sore throat': 0.85, 'a fever': 0.6, 'a headache': 0.3, nausea: 0.2, tiredness: 0.2 },
  },
  {
    name: 'Sinusitis',
    prevalence: [1, 3, 2],
    typical: { 'facial pain': 0.6, 'a runny nose': 0.6, 'a headache': 0.6, 'a cough': 0.25, 'a fever': 0.2 },
  },
  {
    name: 'Ear infection',
    prevalence: [5, 1, 1],
    typical: { 'an earache': 0.75, 'a fever': 0.5, dizziness: 0.3, 'a runny nose': 0.3, 'a headache': 0.2 },
  },
  {
    name: 'Hay fever',
    prevalence: [2, 3, 2],
    typical: { sneezing: 0.7, 'a runny nose': 0.7, 'itchy eyes': 0.55, 'a cough': 0.2, tiredness: 0.2 },
  },
  {
    name: 'Bronchitis',
    prevalence: [2, 3, 4],
    typical: { 'a cough': 0.9, tiredness: 0.4, 'shortness of breath': 0.35, 'chest pain': 0.3, 'a sore throat': 0.3 },
  },
  {
    name: 'Pneumonia',
    prevalence: [1, 1, 4],
    typical: { 'a cough': 0.75, 'a fever': 0.7, 'shortness of breath': 0.6, 'chest pain': 0.4, tiredness: 0.5 },
  },
  {
    name: 'Migraine',
    prevalence: [1, 4, 2],
    typical: { 'a headache': 0.9, nausea: 0.5, dizziness: 0.45, tiredness: 0.3, 'facial pain': 0.2 },
  },
  {
    name: 'Stomach bug',
    prevalence: [3, 2, 3],
    typical: { nausea: 0.7, 'stomach cramps': 0.65, 'a fever': 0.35, tiredness: 0.35, 'aching muscles': 0.2 },
  },
];

/** All that a case's text says. It lists every finding that is present, so the others are known to be absent. */
export interface Presentation {
  /** An index into AGE_GROUPS. */
  readonly ageGroup: number;
  readonly findings: readonly Finding[];
}

export function findingChance(condition: Condition, finding: Finding): number {
  return condition.typical[finding] ?? BACKGROUND_CHANCE;
}

/** Each condition's probability, by Bayes' rule. */
export function posteriorOf({ ageGroup, findings }: Presentation): Record<string, number> {
  const joint = CONDITIONS.map((condition) =>
    FINDINGS.reduce((product, finding) => {
      const chance = findingChance(condition, finding);
      return product * (findings.includes(finding) ? chance : 1 - chance);
    }, condition.prevalence[ageGroup]),
  );
  const total = sum(joint);
  return Object.fromEntries(CONDITIONS.map(({ name }, index) => [name, joint[index] / total]));
}
