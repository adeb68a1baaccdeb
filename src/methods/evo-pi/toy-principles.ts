/** The few principles that the starter's rules can judge and write, and the banks that its modalities begin with. */
import { observation, TOY_MODALITIES, TRAIT_NAMES, type Trait } from '../../tasks/starters/scans.ts';
import type { StartingBank } from './starting-banks.ts';

/** What the starter writes when it is about to answer without regard to what it saw. */
export const HASTE = 'I will go by first impressions.';

export type Topic = Trait | 'haste' | 'anything';

interface TopicRule {
  readonly principle: string;
  /** Finds the topic in a principle that someone has worded. */
  readonly named: RegExp;
  readonly isMet: (reasoning: string) => boolean;
}

/** The value that the reasoning gives the trait, or -1. */
export function stated(reasoning: string, trait: Trait): number {
  return [0, 1].findIndex((value) => reasoning.includes(observation(trait, value)));
}

const stating = (trait: Trait, principle: string, named: RegExp): TopicRule => ({
  principle,
  named,
  isMet: (reasoning) => stated(reasoning, trait) >= 0,
});

export const TOPICS: Readonly<Record<Topic, TopicRule>> = {
  shade: stating('shade', 'Say whether the spot is bright or dark.', /\b(bright|dark|shade)/i),
  size: stating('size', 'Say whether the spot is small or large.', /\b(small|large|size)/i),
  side: stating('side', 'Say on which side the spot lies.', /\b(left|side)/i),
  level: stating('level', 'Say how high or low the spot lies.', /\b(high|low|level|height)\b/i),
  haste: {
    principle: 'Do not go by first impressions.',
    named: /\b(impression|hast|guess)/i,
    isMet: (reasoning) => !reasoning.includes(HASTE),
  },
  anything: {
    principle: 'Describe the spot before naming a finding.',
    named: /\b(describe|observ)/i,
    isMet: (reasoning) => TRAIT_NAMES.some((trait) => stated(reasoning, trait) >= 0),
  },
};

export function topicsOf(principle: string): Topic[] {
  return (Object.keys(TOPICS) as Topic[]).filter((topic) => TOPICS[topic].named.test(principle));
}

const seen = (trait: Trait): string => observation(trait, 0);

/** Sensible, and of little use: none names a trait that decides a finding of its modality. */
export const TOY_BANKS: readonly StartingBank[] = TOY_MODALITIES.map(({ name, telling }) => ({
  modality: name,
  principles: [
    [TOPICS.anything.principle, seen(telling[0]), HASTE],
    ...TRAIT_NAMES.filter((trait) => !telling.includes(trait)).map(
      (trait) => [TOPICS[trait].principle, seen(trait), seen(telling[1])] as const,
    ),
  ],
}));
