/** A judge on our own engine. */
import { sum } from '../../base/statistics.ts';
import type { TextGenerator } from '../../model/generator.ts';
import type { ChatMessage, Tokenizer } from '../../model/types.ts';
import type { AskModel, Question, Reply } from './types.ts';
import { yesAmong, yesIn } from './verdict.ts';

export type LocalModel = Pick<TextGenerator, 'tokenizer' | 'generate' | 'logprobs'>;

/** Some chat templates end with a space, and others leave it to the reply. */
const WORDS = ['Yes', ' Yes', 'No', ' No'];

/** A model whose template has a place for reasoning finds that place closed, so that its first word is its answer. */
export function judgePrompt(tokenizer: Tokenizer, messages: readonly ChatMessage[]): number[] {
  const prompt = tokenizer.chatText(messages).trimEnd();
  const answered = tokenizer.chatText([
    { role: 'user', content: '?' },
    { role: 'assistant', content: '.' },
  ]);
  const ids = tokenizer.encodeChat(messages);
  if (prompt.endsWith('<think>')) return [...ids, ...tokenizer.encode('\n</think>\n\n')];
  if (prompt.endsWith('</think>') || !answered.includes('</think>')) return ids;
  return [...ids, ...tokenizer.encode('<think>\n\n</think>\n\n')];
}

async function written(model: LocalModel, questions: readonly Question[], signal?: AbortSignal): Promise<Reply[]> {
  const { tokenizer } = model;
  const requests = questions.map(({ messages }) => ({ promptIds: judgePrompt(tokenizer, messages), key: 0 }));
  const maxTokens = questions.reduce((most, question) => Math.max(most, question.maxTokens), 1);
  const generations = await model.generate(requests, { temperature: 0, maxTokens, signal });
  return generations.map(({ text: whole, completionIds, truncated }, index) => {
    const kept = completionIds.slice(0, questions[index].maxTokens);
    const isShortened = kept.length < completionIds.length;
    const [text, isCutOff] = [isShortened ? tokenizer.decode(kept) : whole, isShortened || truncated];
    return {
      text,
      isCutOff,
      ...(questions[index].isYesOrNo && { yes: yesIn(text, isCutOff) }),
      promptTokens: requests[index].promptIds.length,
      completionTokens: kept.length,
    };
  });
}

/** Nothing is generated: the two words' probabilities are read, and questions that begin alike share that part. */
async function weighed(model: LocalModel, questions: readonly Question[]): Promise<Reply[]> {
  const { tokenizer } = model;
  const prompts = questions.map(({ messages }) => judgePrompt(tokenizer, messages));
  const scores = await model.logprobs(
    prompts.flatMap((promptIds) => WORDS.map((word) => ({ promptIds, completionIds: tokenizer.encode(word) }))),
  );
  return prompts.map(({ length }, index) => {
    const yes = yesAmong(WORDS.map((token, i) => ({ token, logprob: sum(scores[index * WORDS.length + i].logprobs) })));
    return { text: (yes ?? 0) >= 0.5 ? 'Yes' : 'No', yes, promptTokens: length, completionTokens: 0 };
  });
}

export function localJudge(model: LocalModel): AskModel {
  return (questions, signal) =>
    questions.every(({ isYesOrNo, isWritten }) => isYesOrNo && !isWritten)
      ? weighed(model, questions)
      : written(model, questions, signal);
}
