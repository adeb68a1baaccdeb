import { expect, it } from 'vitest';
import { serveDatasets } from '../../data/hub/testing.ts';
import { parseLines, Workspace } from '../testing.ts';

const workspace = new Workspace();
workspace.write('ward.csv', 'Notes;Verdict\nA barking cough;Croup\nNo verdict;\nWheezing;Asthma\nStridor;Croup\n');
const MAPPED = ['data', 'ward.csv', '--problem', 'Notes', '--answers', 'Verdict'];

it('says which flags would name the columns', async () => {
  await workspace.refuses(['data', 'ward.csv'], /--problem "Notes".*--answers "Verdict"/s);
});

it('reports the format, the labels and the baseline, and fails on a bad row', async () => {
  const { code, stdout, stderr } = await workspace.rollout([...MAPPED, '--set', 'num_candidates=1']);
  expect(stdout).toMatch(/separated by semicolons.*3, and 1 bad.*"Croup" \(2\).*"Croup" hits 66\.7%/s);
  expect([code, stderr]).toEqual([1, expect.stringContaining('ward.csv, line 3: "Verdict" is empty')]);
});

it('tells labels apart by their signs, and names those that are scored as one', async () => {
  const labels = ['HER2+', 'HER2-', 'Paget’s', "paget's.", '2,500', '2500'];
  workspace.writeJsonl(
    'labels.jsonl',
    labels.map((label) => ({ question: 'q', answers: [label] })),
  );
  const { stdout, stderr } = await workspace.succeeds(['data', 'labels.jsonl']);
  expect(stdout).toMatch(/Labels +4: /);
  expect(stderr).toContain(`the same answer: "Paget’s" = "paget's."; "2,500" = "2500".`);
});

it("prints a Hub data set's rows as JSON", async () => {
  const hub = await serveDatasets({ 'lab/ward': { files: { 'test.csv': 'question,answer\nq,a' } } });
  const env = { HF_ENDPOINT: hub.url, HF_TOKEN: '', XDG_CACHE_HOME: workspace.path('cache') };
  const { stdout } = await workspace.succeeds(['data', 'lab/ward', '--split', 'test', '--json'], { env });
  hub.close();
  expect(parseLines(stdout)).toEqual([{ problem: 'q', answers: ['a'] }]);
});

it('reads a file that has no answers, unless a config needs some', async () => {
  workspace.writeJsonl('open.jsonl', [{ prompt: 'Describe the sea.', words: 12 }]);
  const { stdout } = await workspace.succeeds(['data', 'open.jsonl']);
  expect(stdout).toMatch(/"prompt", "words".*Rows +1\nAnswers +none.*"Describe the sea."/s);
  workspace.write('paid.yaml', 'reward_funcs: [accuracy]');
  await workspace.refuses(
    ['data', 'open.jsonl', '--config', 'paid.yaml'],
    /right answers.*If it has none.*custom_rewards/s,
  );
});

it('passes over a column of answers when told that there is none', async () => {
  workspace.write('sums.csv', 'question,answer\n1 + 1?,2');
  const { stdout } = await workspace.succeeds(['data', 'sums.csv', '--answers', 'none', '--json']);
  expect(parseLines(stdout)).toEqual([{ problem: '1 + 1?', answers: [] }]);
});

it('shows every turn of a chat, and its prefill', async () => {
  const prompt = Object.entries({ system: 'Be terse.', user: 'Name a sea.', assistant: 'The' }).map(
    ([role, content]) => ({ role, content }),
  );
  workspace.writeJsonl('chat.jsonl', [{ prompt }]);
  const { stdout } = await workspace.succeeds(['data', 'chat.jsonl']);
  expect(stdout).toMatch(/First row +system: "Be terse."\n +user: "Name a sea."\n +prefill: "The"/);
  const rows = await workspace.succeeds(['data', 'chat.jsonl', '--json']);
  expect(parseLines(rows.stdout)).toEqual([{ problem: 'Name a sea.', messages: prompt, answers: [] }]);
});
