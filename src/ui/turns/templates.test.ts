import { expect, test } from 'vitest';
import { rewardStarter } from '../../cli/rewards.ts';
import { configOf } from '../../runs/testing.ts';
import { withTurns } from '../../runs/turns.ts';
import { plainTask } from '../../tasks/plain.ts';
import type { Move } from '../../tasks/turns/episode.ts';
import { scriptKeyOf } from './editor.ts';
import { TEMPLATES } from './templates.ts';
import { valuesOf } from './values.ts';

const { environment: ENVIRONMENTS, tools: TOOLS } = TEMPLATES;
const ROW = { problem: 'Where?', answers: ['Oslo'], columns: { prompt: 'Where?', answer: 'Oslo', country: 'Norway' } };

const call = (name: string, args: object): string =>
  `<tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`;

/** `player` is shown what was last said to it. */
async function play(keys: object, player: (said: string, turn: number) => string): Promise<Move[]> {
  const config = configOf(keys);
  const turns = (await withTurns(plainTask(config), config, { startReward: rewardStarter({ allowRewards: true }) }))
    .turns!;
  const { scene, messages } = await turns.open(ROW, 3);
  const moves: Move[] = [];
  for (let last; !last?.ending; moves.push(last))
    last = await turns.next(last?.scene ?? scene, player((last?.answers ?? messages).at(-1)!.content, moves.length));
  return moves;
}

test('a good player wins in each environment, and a poor one does not', async () => {
  const walking = (said: string): string => {
    const [at, door] = said.match(/\d/g)!;
    return at < door ? 'Right.' : 'Go left';
  };
  const players = {
    'Guess the number': (_: string, turn: number) => String(turn + 1),
    'Walk to the door': walking,
    'Another try at your own rows': (_: string, turn: number) => ['Oslo or Rome', 'It is oslo.'][turn],
  };
  for (const [title, player] of Object.entries(players)) {
    const environment = ENVIRONMENTS[title];
    expect((await play({ environment }, player)).at(-1), title).toMatchObject({ ending: 'done', success: true });
    expect((await play({ environment }, () => 'Hm.')).at(-1)?.ending, title).toBe('max_turns');
  }
});

test('the environment checks what the tools did, and a look-up hides the answer', async () => {
  const keys = { tools: TOOLS.Lights, environment: ENVIRONMENTS['Check what the tools did'] };
  const switching = (said: string): string =>
    ['kitchen', 'hall', 'bedroom'].map((room) => call('set_light', { room, on: said.includes(room) })).join('');
  expect((await play(keys, (said, turn) => (turn === 0 ? switching(said) : 'Done.'))).at(-1)?.reward).toBe(1);
  expect((await play(keys, () => 'Done.')).at(-1)?.reward).toBe(0);

  const looking = ['country', 'answer'].map((field) => call('look_up', { field })).join('');
  const [{ answers }] = await play({ tools: TOOLS['Look up a field of the row'] }, (_, turn) =>
    turn === 0 ? looking : '',
  );
  expect(answers.map(({ content }) => content)).toEqual(['Norway', 'Error: The fields are: prompt, country']);
});

test('a dropped file is known by what it exports', () => {
  const config = configOf({});
  for (const [key, templates] of Object.entries(TEMPLATES))
    for (const code of Object.values(templates)) expect(scriptKeyOf(config, 'mine.js', code)).toBe(key);
  expect(scriptKeyOf(config, 'mine.js', 'const tools = [];\nfunction reward() {}')).toBeUndefined();
});

test("a first environment is paid in place of the built-in rewards, and taking it away leaves the user's own", () => {
  const before = {
    dataset_name: 'starter:animals',
    reward_funcs: ['accuracy', 'mine'],
    reward_weights: [1, 2],
    custom_rewards: { mine: '() => 1' },
  };
  const edited = { tools: null, environment: ENVIRONMENTS['Guess the number'], max_turns: 3, max_completion_length: 9 };
  const added = configOf(before, valuesOf(configOf(before), edited));
  expect(added).toMatchObject({
    reward_funcs: ['environment', 'mine'],
    reward_weights: [1, 2],
    dataset_name: 'starter:episodes',
  });
  expect(valuesOf(added, { ...edited, environment: null })).toMatchObject({
    reward_funcs: ['mine'],
    reward_weights: [2],
  });
});
