/** The tools and the environment of the presets. They are the studio's own, and so run without asking. */

export const CALCULATOR = String.raw`export const tools = {
  calculator: {
    description: 'Works out an arithmetic expression.',
    parameters: { type: 'object', properties: { expression: { type: 'string' } }, required: ['expression'] },
    run({ expression }) {
      if (!/^[\d\s.+*/()-]+$/.test(expression)) throw new Error('Use only numbers, + - * / and brackets.');
      return eval(expression);
    },
  },
};
`;

export const GUESSING_GAME = String.raw`export function reset() {
  const secret = 1 + Math.floor(Math.random() * 7);
  return { state: { secret, low: 1, high: 7 }, messages: 'Guess my number, from 1 to 7.' };
}

export function step({ secret, low, high }, reply) {
  const guess = Number(reply.match(/\d+/)?.[0]);
  if (guess === secret) return { messages: 'Right!', reward: 1, done: true };
  if (guess < secret) low = Math.max(low, guess + 1);
  if (guess > secret) high = Math.min(high, guess - 1);
  const messages = guess < secret ? 'Higher.' : 'Lower.';
  // A miss costs more, the more numbers it leaves open.
  return { state: { secret, low, high }, messages, reward: (low - high) / 4 };
}
`;

export function isOwnScript(code: string): boolean {
  return code === CALCULATOR || code === GUESSING_GAME;
}
