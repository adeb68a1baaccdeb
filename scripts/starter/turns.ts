/**
 * What the two starters of several turns are taught before RL. One reaches for its calculator three times in ten,
 * whatever it is asked. The other guesses the middle of what the feedback leaves three times in ten, and otherwise at random.
 */
import type { ChatMessage } from '../../src/base/chat.ts';
import type { Random } from '../../src/base/random.ts';
import { arithmeticRow, calculatorTurns, LARGEST_TERM, questionOf } from '../../src/tasks/starters/arithmetic.ts';
import type { Lesson } from './lessons.ts';
import { vocabularyOf } from './phrase-tokenizer.ts';

/** A single digit is a byte already. */
const numbersUpTo = (most: number): string[] => Array.from({ length: most - 9 }, (_, index) => String(index + 10));

const CALL_SHARE = 0.3;
const [CALL_START, CALL_END] = ['<tool_call>{"name": "calculator", "arguments": {"expression": "', '"}}</tool_call>'];

/** A model this small reads no descriptions, so it is shown only the tools' names. */
const TOOLS_TEMPLATE =
  "{% if tools %}{{ '<|system|>' }}{% for tool in tools %}{{ tool.function.name }}{% endfor %}{% endif %}" +
  "{% for message in messages %}{{ '<|' + message.role + '|>' + message.content }}" +
  '{% for call in message.tool_calls or [] %}' +
  `{{ '<tool_call>{"name": "' + call.function.name + '", "arguments": ' + call.function.arguments | tojson + '}</tool_call>' }}` +
  "{% endfor %}{% if message.role == 'assistant' %}{{ eos_token }}{% endif %}{% endfor %}" +
  "{% if add_generation_prompt %}{{ '<|assistant|>' }}{% endif %}";

export const TOOLS_VOCABULARY = vocabularyOf(
  [
    '<|tool|>',
    'calculator',
    'What is ',
    'Which is larger, ',
    ' + ',
    ' or ',
    CALL_START,
    CALL_END,
    ...numbersUpTo(2 * LARGEST_TERM),
  ],
  TOOLS_TEMPLATE,
);

export function toolsLesson(index: number, random: Random): Lesson {
  const question = questionOf('train', index, '+', LARGEST_TERM);
  const { problem, answers } = arithmeticRow(question);
  const content = question.sign ? String(3 + random.integer(2 * LARGEST_TERM - 3)) : answers[0];
  return {
    messages: [{ role: 'user', content: problem, tools: [{ type: 'function', function: { name: 'calculator' } }] }],
    pieces: [],
    replies: random.next() < CALL_SHARE ? calculatorTurns(question) : [{ role: 'assistant', content }],
  };
}

const [HIGHEST, GUESSES, HEEDED_SHARE] = [7, 3, 0.3];
const CHALLENGE = `Guess my number, from 1 to ${HIGHEST}.`;

export const GAME_VOCABULARY = vocabularyOf([CHALLENGE, 'Higher.', 'Lower.']);

export function gameLesson(_: number, random: Random): Lesson {
  const secret = 1 + random.integer(HIGHEST);
  const replies: ChatMessage[] = [];
  for (let [turn, low, high] = [1, 1, HIGHEST]; ; turn++) {
    const guess = random.next() < HEEDED_SHARE ? (low + high) >> 1 : 1 + random.integer(HIGHEST);
    replies.push({ role: 'assistant', content: String(guess) });
    if (guess === secret || turn === GUESSES)
      return { messages: [{ role: 'user', content: CHALLENGE }], pieces: [], replies };
    replies.push({ role: 'user', content: guess < secret ? 'Higher.' : 'Lower.' });
    [low, high] = guess < secret ? [Math.max(low, guess + 1), high] : [low, Math.min(high, guess - 1)];
  }
}
