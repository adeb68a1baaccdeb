/**
 * The starter's judge and editor. They are rules, and no language model. The judge looks for the sentence that a principle
 * asks for. The editor knows which traits tell two findings apart, as a real one knows medicine, and blames each failure
 * on what its reasoning left out.
 */
import { mean } from '../../base/statistics.ts';
import { TOY_MODALITIES } from '../../tasks/starters/scans.ts';
import type { Edit } from './edits.ts';
import type { EditBank, EditorRequest, Failure, JudgePrinciples } from './questions.ts';
import { stated, TOPICS, topicsOf, type Topic } from './toy-principles.ts';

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
export function editsByRules({ bank, failures, mostPrinciples }: EditorRequest): Edit[] {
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
