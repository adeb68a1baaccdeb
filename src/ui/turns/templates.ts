/** What the editor starts from. */
import type { ScriptKey } from '../../config/turns.ts';
import { CALCULATOR, GUESSING_GAME } from '../../tasks/starters/scripts.ts';

const LIGHTS = `// A tool may change the state, which an environment can then check.
const room = { type: 'string', enum: ['kitchen', 'hall', 'bedroom'] };

export const tools = {
  set_light: {
    description: 'Turns the light of a room on or off.',
    parameters: { type: 'object', properties: { room, on: { type: 'boolean' } }, required: ['room', 'on'] },
    run({ room, on }, { state }) {
      state.lights = { ...state.lights, [room]: on };
      return 'Done.';
    },
  },
  get_lights: {
    description: 'Says which lights are on.',
    run: (args, { state }) => state.lights ?? {},
  },
};
`;

const LOOK_UP = `// A tool can read the row, which the model sees only through its prompt.
export const tools = {
  look_up: {
    description: 'Gives one field of the record.',
    parameters: { type: 'object', properties: { field: { type: 'string' } }, required: ['field'] },
    run({ field }, { row }) {
      // Leave out whatever would give the answer away.
      const { answer, answers, solution, ...record } = row;
      if (!Object.hasOwn(record, field)) throw new Error('The fields are: ' + Object.keys(record).join(', '));
      return record[field];
    },
  },
};
`;

const SECOND_TRY = String.raw`// With no messages, the row's own prompt opens the episode.
export function reset(row) {
  const [answer] = [row.answers ?? row.answer].flat();
  if (answer === undefined) throw new Error('This environment needs data with a column "answer"');
  return { state: { answer: String(answer), tries: 0 } };
}

const words = (text) => ' ' + (text.toLowerCase().match(/-?[\p{L}\d]+(\.\d+)?/gu) ?? []).join(' ');

export function step({ answer, tries }, reply) {
  // A right answer pays less with every try.
  if (words(reply).endsWith(words(answer))) return { reward: 1 / (tries + 1), done: true };
  return { state: { answer, tries: tries + 1 }, messages: 'That is wrong. Try again, and end with your answer.' };
}
`;

const CORRIDOR = String.raw`const LENGTH = 5;
const view = ({ at, goal }) => 'You are at ' + at + '. The door is at ' + goal + '. Go left or right?';

export function reset() {
  const at = Math.floor(Math.random() * LENGTH);
  const goal = (at + 1 + Math.floor(Math.random() * (LENGTH - 1))) % LENGTH;
  return { state: { at, goal }, messages: view({ at, goal }) };
}

export function step({ at, goal }, reply) {
  const move = { left: -1, right: 1 }[reply.toLowerCase().match(/left|right/)?.[0]] ?? 0;
  const state = { at: Math.max(0, Math.min(LENGTH - 1, at + move)), goal };
  if (state.at === goal) return { state, messages: 'You are out.', reward: 1, done: true };
  return { state, messages: view(state), reward: move === Math.sign(goal - at) ? 0.1 : -0.1 };
}
`;

const LIGHT_REQUEST = `// It goes with the tools "Lights". A turn with no call comes here, and ends the episode.
const ROOMS = ['kitchen', 'hall', 'bedroom'];

export function reset() {
  const room = ROOMS[Math.floor(Math.random() * ROOMS.length)];
  const lights = { kitchen: true, hall: true, bedroom: true };
  return { state: { room, lights }, messages: 'I am in the ' + room + '. Turn off every other light.' };
}

export function step({ room, lights }) {
  return { reward: ROOMS.every((each) => lights[each] === (each === room)) ? 1 : 0, done: true };
}
`;

/** By title. */
export const TEMPLATES: Readonly<Record<ScriptKey, Readonly<Record<string, string>>>> = {
  environment: {
    'Guess the number': GUESSING_GAME,
    'Walk to the door': CORRIDOR,
    'Another try at your own rows': SECOND_TRY,
    'Check what the tools did': LIGHT_REQUEST,
  },
  tools: { Calculator: CALCULATOR, Lights: LIGHTS, 'Look up a field of the row': LOOK_UP },
};
