/** A judge on our own engine. */
import { sum } from '../base/statistics.ts';
import type { TextGenerator } from '../inference/generator.ts';
import type { Sequence, TokenScores } from '../model/policy.ts';
import type { AskModel, Question, Reply } from './types.ts';
import { yesAmong } from './verdict.ts';

interface LocalModel extends Pick<TextGenerator, 'tokenizer' | 'generate'> {
  logprobs(sequences: readonly Sequence[]): Promise<TokenScores[]>;
}

/** Some chat templates end with a space, and others leave it to the reply. */
const WORDS = ['Yes', ' Yes', 'No', ' No'];

async function written(model: LocalModel, questions: readonly Question[], signal?: AbortSignal): Promise<Reply[]> {
  const { tokenizer } = model;
  const requests = questions.map(({ messages }) => ({ promptIds: tokenizer.encodeChat(messages), key: 0 }));
  const maxTokens = questions.reduce((most, question) => Math.max(most, question.maxTokens), 1);
  const generations = await model.generate(requests, { temperature: 0, maxTokens, signal });
  return generations.map(({ text, completionIds }, index) => {
    const kept = completionIds.slice(0, questions[index].maxTokens);
    return {
      text: kept.length < completionIds.length ? tokenizer.decode(kept) : text,
      promptTokens: requests[index].promptIds.length,
      completionTokens: kept.length,
    };
  });
}

/** Nothing is generated: the two words' probabilities are read, and questions that begin alike share that part. */
async function weighed(model: LocalModel, questions: readonly Question[]): Promise<Reply[]> {
  const { tokenizer } = model;
  const prompts = questions.map(({ messages }) => tokenizer.encodeChat(messages));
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
    questions.every(({ isYesOrNo }) => isYesOrNo) ? weighed(model, questions) : written(model, questions, signal);
}
