import { cpSync, readdirSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { checkOutput } from '../eval-folder.ts';
import { lockFolder } from '../folder-lock.ts';
import { packagePath } from '../paths.ts';
import { Workspace } from '../testing.ts';

const workspace = new Workspace();
cpSync(packagePath('public/examples'), workspace.root, { recursive: true });
workspace.writeJsonl(
  'cases.jsonl',
  ['An adult has a headache.', 'A child has a cough.'].map((problem) => ({
    problem,
    // The formula needs the algebra library, also when the rows come from the cache.
    answers: ['migraine', 'x+1'],
    ward: '=A1',
  })),
);
const evaluate = (...more: string[]): string[] => [
  'eval',
  '--config',
  'before-and-after.json',
  '--output',
  'out',
  ...more,
];

it('names what is unbound, with the flag that binds it', async () => {
  await workspace.refuses(evaluate('--dataset', 'absent.csv'), /absent\.csv.*--dataset.*the model of after.*--model/s);
});

it("says that an adapter's base is missing, and advises no flag that it lacks", async () => {
  workspace.write(
    'moved/adapter_config.json',
    JSON.stringify({ peft_type: 'LORA', base_model_name_or_path: '/gone/base' }),
  );
  await workspace.refuses(['eval', '--model', 'moved'], /\/gone\/base: no such folder(?![^]*--base)/);
});

it('writes metrics and rows, and does no work the second time', async () => {
  const bound = evaluate('--model', 'starter', '--dataset', 'cases.jsonl');
  const { stdout } = await workspace.succeeds(bound);
  expect(readdirSync(workspace.path('out')).sort()).toEqual([
    'eval-cache',
    'metrics.json',
    'rows.csv',
    'rows.jsonl',
    'summary.json',
  ]);
  const written = workspace.text('out/metrics.json');
  const { before, after } = JSON.parse(written) as Record<string, Record<string, number>>;
  expect(after).toEqual(before);
  expect(stdout).toMatch(new RegExp(`^hit_rate +${before.hit_rate.toFixed(3)} \\[`, 'm'));

  const rows = workspace.jsonl<Record<string, string>>('out/rows.jsonl');
  const outputs = rows.flatMap((row) => [0, 1, 2].map((sample) => row[`before-output_${sample}`]));
  expect(before.hit_rate).toBeCloseTo(outputs.filter((text) => /> migraine </i.test(text)).length / 6);
  expect(workspace.text('out/rows.csv')).toContain("'=A1");

  expect((await workspace.succeeds(bound)).stderr).toContain('before: 2 rows were already in');
  expect(workspace.text('out/metrics.json')).toBe(written);
});

it('refuses a folder that another process is writing to', async () => {
  await lockFolder(workspace.path('busy'));
  const command = evaluate('--model', 'starter', '--dataset', 'cases.jsonl', '--output', 'busy');
  await workspace.refuses(command, new RegExp(`busy: the folder is in use .*process ${process.pid} `));
});

it("refuses a folder that holds the user's own file of a result's name, even beside earlier results", async () => {
  const path = workspace.write('out/metrics.json', '{"mine": 1}');
  await workspace.refuses(
    evaluate('--model', 'starter', '--dataset', 'cases.jsonl'),
    /metrics\.json was not written by/,
  );
  expect(workspace.text('out/metrics.json')).toBe('{"mine": 1}');

  for (const name of ['summary.json', 'rows.jsonl', 'rows.csv']) {
    workspace.write(`own/${name}`, name.endsWith('csv') ? 'problem,cost\nWhy?,1\n' : '{"models": []}\n');
    await expect(checkOutput(workspace.path('own'), [name], [])).rejects.toThrow(`${name} was not written by`);
  }
  await expect(checkOutput(workspace.path('out'), ['metrics.json'], [path])).rejects.toThrow('is an input');
});

it("sends no key to a config's judge until the user ties it to that address", async () => {
  const server = await serveJudge(({ authorization }) => (authorization ? 'Yes' : { status: 401 }));
  onTestFinished(() => server.close());
  workspace.write('theirs.json', workspace.text('judged.json').replace('http://localhost:8000/v1', server.baseUrl));
  const command = ['eval', '--config', 'theirs.json', '--judge', 'm', '--dataset', 'cases.jsonl', '--output', 'judged'];
  const env = { JUDGE_API_KEY: 'sk-judge', OPENAI_API_KEY: 'sk-openai', JUDGE_BASE_URL: '', OPENAI_BASE_URL: '' };
  await workspace.refuses(command, /JUDGE_API_KEY is not sent to.*status 401.*JUDGE_BASE_URL/s, { env });
  expect(JSON.stringify(server.requests)).not.toContain('sk-');

  await workspace.succeeds(command, { env: { ...env, JUDGE_BASE_URL: server.baseUrl } });
  expect(server.requests.at(-1)?.authorization).toBe('Bearer sk-judge');
});

it('scores any model with rewards from a file and from --set, on rows without answers', async () => {
  workspace.writeJsonl(
    'prompts.jsonl',
    [1, 3].map((worth) => ({ prompt: `A child of ${worth} has a cough.`, worth })),
  );
  workspace.write('worth.js', 'export default ({ row }) => row.worth');
  const shared = { reward_funcs: ['worth'], reward_weights: [10], custom_rewards: { worth: 'worth.js' } };
  workspace.write('own.json', JSON.stringify([shared, { name: 'm', model: 'starter' }]));
  const sets = [
    'dataset_name=prompts.jsonl',
    'max_completion_length=2',
    'reward_funcs=[worth, regex]',
    'reward_regex=^',
    'log_path=own-results',
  ];
  const command = ['eval', '--config', 'own.json', ...sets.flatMap((each) => ['--set', each])];
  await workspace.refuses(command, /row\.worth.*--allow-rewards/s);
  const { stdout } = await workspace.succeeds([...command, '--allow-rewards']);
  expect(stdout).toMatch(/^reward +3\.000 \[2\.000, 4\.000\]$/m);
  expect(stdout).not.toMatch(/grammar|paper| -$/m);
  expect(JSON.parse(workspace.text('own-results/metrics.json')).m).toMatchObject({
    'rewards/worth/mean': 2,
    mean_length: 2,
  });
  await workspace.refuses([...command, '--set', 'n=0'], /--set n: n must be a whole number/);
  await workspace.refuses([...command, '--set', 'stopp=x'], /--set stopp: .*The nearest is stop/);
});
