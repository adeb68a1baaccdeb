/** The few principles that the starter's rules can judge and write, and the banks that its modalities begin with. */
import { mean } from '../../base/statistics.ts';
import { observation, TOY_MODALITIES, TRAIT_NAMES, type Trait } from '../../tasks/starters/scans.ts';
import type { Edit } from './edits.ts';
import type { EditBank, EditorRequest, Failure, JudgePrinciples } from './questions.ts';
import type { StartingBank } from './starting-banks.ts';

/** What the starter writes when it is about to answer without regard to what it saw. */
export const HASTE = 'I will go by first impressions.';

type Topic = Trait | 'haste' | 'anything';

interface TopicRule {
  readonly principle: string;
  /** Finds the topic in a principle that someone has worded. */
  readonly named: RegExp;
  readonly isMet: (reasoning: string) => boolean;
}

/** The value that the reasoning gives the trait, or -1. */
function stated(reasoning: string, trait: Trait): number {
  return [0, 1].findIndex((value) => reasoning.includes(observation(trait, value)));
}

const stating = (trait: Trait, principle: string, named: RegExp): TopicRule => ({
  principle,
  named,
  isMet: (reasoning) => stated(reasoning, trait) >= 0,
});

const TOPICS: Readonly<Record<Topic, TopicRule>> = {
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

function topicsOf(principle: string): Topic[] {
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

// The starter's judge and editor. They are rules, and no language model. The judge looks for the sentence that a principle
// asks for. The editor knows which traits tell two findings apart, as a real one knows medicine, and blames each failure
// on what its reasoning left out.
/** Of a principle that the rules cannot read. The same for every rollout, so it teaches nothing. */
const NO_OPINION = 0.5;

export const judgeByRules: JudgePrinciples = (requests) =>
  Promise.resolve(
    requests.map(({ reasoning, principle }) => {
      const topics = topicsOf(principle);
      return topics.length === 0 ? NO_OPINION : mean(topics.map((topic) => Number(TOPICS[topic].isMet(reasoning))));
    }),
  );

function blamed({ reasoning, answer, reference }: Failure): Topic[] {
  if (!TOPICS.haste.isMet(reasoning)) return ['haste'];
  const modality = TOY_MODALITIES.find(({ findings }) => findings.includes(reference));
  const [given, right] = [answer, reference].map((finding) => modality?.findings.indexOf(finding) ?? -1);
  if (!modality || given < 0) return [];
  const differs = [given >> 1 !== right >> 1, given % 2 !== right % 2];
  return modality.telling.filter((trait, index) => differs[index] && stated(reasoning, trait) < 0);
}

/** At most one principle comes, for the commonest fault that has none, and one goes, if no fault bears on it. */
function editsByRules({ bank, failures, mostPrinciples }: EditorRequest): Edit[] {
  const faults = failures.flatMap(blamed);
  const count = (topic: Topic): number => faults.filter((fault) => fault === topic).length;
  const covered = bank.principles.flatMap(({ text }) => topicsOf(text));
  const lacking = [...new Set(faults)].filter((topic) => !covered.includes(topic)).sort((a, b) => count(b) - count(a));
  const telling: readonly Topic[] = TOY_MODALITIES.find(({ name }) => name === bank.modality)?.telling ?? [];
  // A principle that works has no failures to its name either, so only one that was there from the start can be idle.
  const idle = bank.principles.find(({ text, addedInRound }) => {
    const [topic, other] = topicsOf(text);
    return addedInRound === 0 && topic && !other && !['anything', 'haste', ...telling].includes(topic);
  });

  const edits: Edit[] = [];
  if (idle && faults.length > 0 && bank.principles.length > 1) {
    edits.push({ op: 'drop', id: idle.id, reason: `None of the ${failures.length} failures turned on it.` });
  }
  if (lacking.length > 0 && bank.principles.length - edits.length < mostPrinciples) {
    const [topic] = lacking;
    const cause = topic === 'haste' ? 'went by first impressions' : `guessed the spot's ${topic} without stating it`;
    const reason = `${count(topic)} of ${failures.length} failures ${cause}.`;
    edits.push({ op: 'add', text: TOPICS[topic].principle, reason });
  }
  return edits;
}

export const editByRules: EditBank = (request) => Promise.resolve(JSON.stringify({ edits: editsByRules(request) }));
