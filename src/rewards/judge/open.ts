/** A judge for a run: a model on our engine, or one at an endpoint. */
import type { Gpu } from '../../gpu/device.ts';
import { endpointJudge } from './endpoint.ts';
import { Judge, type Ruling } from './judge.ts';
import { localJudge } from './local.ts';
import { openReader, type OpenModel } from './reader.ts';
import type { Question } from './types.ts';

export interface JudgeAccess {
  readonly openModel: OpenModel;
  /** Asked before each request, so that a key can be put right while a run waits. */
  readonly judgeKey: (baseUrl: string) => string | undefined;
}

export interface NamedJudge {
  readonly model: string;
  /** Null for a model on this machine. */
  readonly url: string | null;
}

interface JudgeContext {
  requestGpu(): Promise<Gpu>;
  yield(): Promise<void>;
  readonly signal?: AbortSignal;
}

/** `onSlice` hears of each part as it is answered, and of how many questions are done. */
export type AskJudge = (
  questions: readonly Question[],
  context: JudgeContext,
  onSlice?: (rulings: readonly Ruling[], done: number) => void,
) => Promise<Ruling[]>;

export const JUDGE_POSITIONS = 4096;
/** A stop or a pause is heard between such slices, and an endpoint that fails loses at most one. */
const QUESTIONS_AT_ONCE = 64;

/** `role` is what messages call it. */
export async function openJudge(
  { model, url }: NamedJudge,
  role: string,
  access: JudgeAccess,
  memoryGib: number | null,
): Promise<AskJudge> {
  let judgeOn: (context: JudgeContext) => Judge | Promise<Judge>;
  if (url === null) {
    const reader = await openReader(access.openModel, model, memoryGib, JUDGE_POSITIONS);
    // Nothing is remembered between calls: rounding depends on the batch, and a resumed run must round alike.
    judgeOn = async (context) => new Judge(localJudge(await reader(await context.requestGpu())));
  } else {
    const judge = new Judge(endpointJudge({ baseUrl: url, model, role, key: () => access.judgeKey(url) }));
    judgeOn = () => judge;
  }
  return async (questions, context, onSlice) => {
    const rulings: Ruling[] = [];
    onSlice?.([], 0);
    while (rulings.length < questions.length) {
      await context.yield();
      const judge = await judgeOn(context);
      const next = questions.slice(rulings.length, rulings.length + QUESTIONS_AT_ONCE);
      const slice = await judge.ask(next, context.signal);
      onSlice?.(slice, rulings.push(...slice));
    }
    return rulings;
  };
}
