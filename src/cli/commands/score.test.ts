import { expect, it } from 'vitest';
import { parseLines, Workspace } from '../testing.ts';

const workspace = new Workspace();
workspace.write(
  'score.yaml',
  Buffer.from(
    '\uFEFFformat_pattern: multi_answer_no_analysis\r\nnum_candidates: 2\r\nreward_funcs: [format, accuracy, brier]\r\nreward_weights: [2, 3, 4]\r\n',
    'utf16le',
  ),
);
const completion =
  '<think>Hm.</think>\n<answer1>Croup</answer1>\n<confidence1>0.5</confidence1>\n<answer2>Flu</answer2>\n<confidence2>0.5</confidence2>';
const score = (file: string): string[] => ['score', '--config', 'score.yaml', '--completions', file];

it('takes other rewards from --set, whatever weights the config has', async () => {
  workspace.writeJsonl('one.jsonl', [{ completion, answers: ['croup'] }]);
  const { stdout } = await workspace.succeeds([...score('one.jsonl'), '--set', 'reward_funcs=[brier]']);
  expect(parseLines(stdout)).toEqual([{ brier: 0.75 }]);
});

it("prints unweighted rewards, line for line, and lets a line's other keys override the config", async () => {
  workspace.writeJsonl('lines.jsonl', [
    { completion, answers: ['croup'] },
    { completion, answers: 'Croup', reward_funcs: ['accuracy'], more_than_one_correctness_point: true },
    { completion: '', answers: ['Croup'] },
    { completion, answers: [] },
  ]);
  // No adapter is to be had, and none is needed.
  const { stdout } = await workspace.succeeds(score('lines.jsonl'), { env: { VK_ICD_FILENAMES: 'none.json' } });
  expect(parseLines(stdout)).toEqual([
    { format: 1, accuracy: 1, brier: 0.75 },
    { accuracy: 0.5 },
    { format: 0, accuracy: 0, brier: 0 },
    { format: 1, accuracy: 0, brier: 0.75 },
  ]);
});

it.each([
  [{ answers: ['a'] }, /standard input, line 2: "completion" must be text/],
  [{ completion, answers: ['a'], num_candidate: 3 }, /line 2: unknown key "num_candidate".*num_candidates/],
])('names the bad line on standard input (%#)', async (line, message) => {
  await workspace.refuses(score('-'), message, { input: `\n${JSON.stringify(line)}\n` });
});

it('names a file that is missing', async () => {
  await workspace.refuses(score('absent.jsonl'), /absent\.jsonl: no such file/);
});

it('gives a reward the row, and like rollout data needs no answers under grpo', async () => {
  workspace.write(
    'plain.yaml',
    'method: grpo\nreward_funcs: [words]\ncustom_rewards: {words: "export default ({ row }) => row.words"}\n',
  );
  const input = JSON.stringify({ completion: 'Blue.', row: { words: 12 } });
  const scored = await workspace.succeeds(
    ['score', '--config', 'plain.yaml', '--allow-rewards', '--completions', '-'],
    { input },
  );
  expect(parseLines(scored.stdout)).toEqual([{ words: 12 }]);
  workspace.write('prompts.jsonl', '{"prompt": "Describe the sea.", "words": 12}\n');
  const read = await workspace.succeeds(['data', 'prompts.jsonl', '--config', 'plain.yaml', '--json']);
  expect(parseLines(read.stdout)).toEqual([{ problem: 'Describe the sea.', answers: [] }]);
  expect((await workspace.succeeds(['data', 'prompts.jsonl', '--config', 'plain.yaml'])).stdout).not.toContain('NaN');
});

it('computes the stock rewards that need only the text', async () => {
  workspace.write(
    'stock.yaml',
    'reward_funcs: [accuracy_reward, regex, get_soft_overlong_punishment]\nreward_regex: ^So\n',
  );
  const input = JSON.stringify({ completion: 'It is \\boxed{72}.', answers: ['72'] });
  const { stdout } = await workspace.succeeds(['score', '--config', 'stock.yaml', '--completions', '-'], { input });
  expect(parseLines(stdout)).toEqual([{ accuracy_reward: 1, regex: 0, get_soft_overlong_punishment: null }]);
});

it("reads a line's `answer`, and gives a reward its `prompt` as text or as a chat", async () => {
  workspace.write(
    'said.yaml',
    `reward_funcs: [accuracy, said]
custom_rewards: {said: "export default ({ messages }) => messages.map((each) => each.content).join('|') === 'Q|It is 7'"}
answer_extractor: last_number`,
  );
  const chat = [
    { role: 'user', content: 'Q' },
    { role: 'assistant', content: 'It is' },
  ];
  workspace.writeJsonl('said.jsonl', [
    { prompt: 'Q', completion: 'It is 7', answer: 7 },
    { prompt: chat, completion: ' 7', answer: '8' },
  ]);
  const args = ['score', '--config', 'said.yaml', '--allow-rewards', '--completions', 'said.jsonl'];
  expect(parseLines((await workspace.succeeds(args)).stdout)).toEqual([
    { accuracy: 1, said: 1 },
    { accuracy: 0, said: 1 },
  ]);
});
