/** Appoints the judge and the editor that a config names: the starter's rules, a model on our engine, or an endpoint. */
import { InputError } from '../../base/errors.ts';
import { officerOf, RULES, type Officer, type Role } from './config.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { endpointJudge } from '../../rewards/judge/endpoint.ts';
import { Judge, type Ruling } from '../../rewards/judge/judge.ts';
import { localJudge } from '../../rewards/judge/local.ts';
import { openReader, type OpenModel, type ReaderOn } from '../../rewards/judge/reader.ts';
import type { JudgeUsage, Question } from '../../rewards/judge/types.ts';
import type { Scoring } from '../../rl/method.ts';
import { editorQuestion, judgeQuestion, type EditBank, type JudgePrinciples } from './officers.ts';
import { editByRules, judgeByRules } from './toy-officers.ts';

export interface StaffInputs {
  readonly openModel?: OpenModel;
  /** Asked before each request, so that a key can be put right while a run waits. */
  readonly judgeKey?: (baseUrl: string) => string | undefined;
}

export interface Staff {
  readonly judge: JudgePrinciples;
  /** Absent while the principles are fixed. */
  readonly editor?: EditBank;
}

type Ask = (questions: readonly Question[], scoring: Scoring) => Promise<Ruling[]>;

const LOCAL_POSITIONS = 4096;
/** A stop or a pause is heard between such slices, and an endpoint that fails loses at most one. */
const QUESTIONS_AT_ONCE = 64;

export async function appoint(
  config: TrainConfig,
  { openModel, judgeKey }: StaffInputs,
  onUsage: (role: Role, usage: JudgeUsage) => void,
): Promise<Staff> {
  const readers = new Map<string, ReaderOn>();

  async function local(name: string, role: Role): Promise<Ask> {
    if (!openModel) throw new InputError(`evo_${role}: no model can be opened here.`);
    const limits = { budgetBytes: config.gpu_memory_gib * 2 ** 30, sequenceLength: LOCAL_POSITIONS };
    const reader = readers.get(name) ?? (await openReader(openModel, name, limits));
    readers.set(name, reader);
    // Nothing is remembered between calls: rounding depends on the batch, and a resumed run must round alike.
    return async (questions, { gpu, signal }) => new Judge(localJudge(await reader(gpu))).ask(questions, signal);
  }

  function remote(baseUrl: string, model: string, role: Role): Ask {
    const judge = new Judge(endpointJudge({ baseUrl, model, role, key: () => judgeKey?.(baseUrl) }));
    return (questions, { signal }) => judge.ask(questions, signal);
  }

  async function asker({ model, url }: Officer, role: Role): Promise<Ask> {
    const ask = url === null ? await local(model, role) : remote(url, model, role);
    return async (questions, scoring) => {
      const rulings: Ruling[] = [];
      for (let first = 0; first < questions.length; first += QUESTIONS_AT_ONCE) {
        scoring.report?.(role === 'judge' ? 'judging' : 'revising the principles', first, questions.length);
        await scoring.breathe();
        const slice = await ask(questions.slice(first, first + QUESTIONS_AT_ONCE), scoring);
        for (const { usage } of slice) onUsage(role, usage);
        rulings.push(...slice);
      }
      return rulings;
    };
  }

  async function judgeOf(officer: Officer): Promise<JudgePrinciples> {
    if (officer.model === RULES) return judgeByRules;
    const ask = await asker(officer, 'judge');
    return async (hearings, scoring) => (await ask(hearings.map(judgeQuestion), scoring)).map(({ yes = NaN }) => yes);
  }

  async function editorOf(officer: Officer): Promise<EditBank> {
    if (officer.model === RULES) return editByRules;
    const ask = await asker(officer, 'editor');
    return async (dossier, scoring) => (await ask([editorQuestion(dossier)], scoring))[0].text;
  }

  const editor = officerOf(config, 'editor');
  return { judge: await judgeOf(officerOf(config, 'judge')!), editor: editor && (await editorOf(editor)) };
}
