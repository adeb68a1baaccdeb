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
  return { state: { secret }, messages: 'Guess my number, from 1 to 7.' };
}

export function step(state, reply) {
  const guess = Number(reply.match(/\d+/)?.[0]);
  if (guess === state.secret) return { messages: 'Right!', reward: 1, done: true };
  if (Number.isNaN(guess)) return { state, messages: 'Say a number.' };
  return { state, messages: guess < state.secret ? 'Higher.' : 'Lower.' };
}
`;

export function isOwnScript(code: string): boolean {
  return code === CALCULATOR || code === GUESSING_GAME;
}
