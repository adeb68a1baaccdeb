import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { scanCase, scanImage } from '../../tasks/starters/scans.ts';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { readPrinciples } from '../../methods/evo-pi/principles.ts';
import { RunFolder } from '../run-folder.ts';
import { editedFile } from '../run-logs.ts';
import { overrides, Workspace } from '../testing.ts';

const workspace = new Workspace();
const KEY = 'sk-never-written-0123';
/** A round ends in the middle of a batch, at step 3. */
const SMALL = {
  max_steps: 6,
  evo_rounds: 2,
  per_device_train_batch_size: 24,
  eval_sample_size: 6,
  log_completions: true,
};

const train = (output, values) => [
  'train',
  '--preset',
  'starter-evo-pi',
  '--output',
  output,
  ...overrides({ ...SMALL, ...values }),
];
const banksOf = (run) => JSON.parse(workspace.text(`${run}/principles.json`)).banks;

it('revises the banks from failures, and resumes exactly across the end of a round', async () => {
  await workspace.succeeds(train('run', { save_steps: 1 }));
  expect(workspace.jsonl('run/rounds.jsonl').map(({ step }) => step)).toEqual([0, 3, 6]);
  expect(banksOf('run')[0].history).toContainEqual(
    expect.objectContaining({ round: 1, op: 'add', reason: expect.stringMatching(/^\d+ of \d+ failures/) }),
  );
  expect(workspace.jsonl('run/metrics.jsonl')[3]).toMatchObject({
    step: 3,
    'eval_shuffled_images/accuracy': expect.any(Number),
  });

  for (const from of [1, 3]) {
    const copy = `from-${from}`;
    cpSync(workspace.path('run'), workspace.path(copy), { recursive: true });
    const later = [2, 3, 4, 5, 6].filter((step) => step > from).map((step) => `checkpoint-${step}`);
    for (const name of ['final', ...later]) rmSync(workspace.path(`${copy}/${name}`), { recursive: true });
    await workspace.succeeds(['train', '--output', copy, '--resume']);
    for (const file of [
      'metrics.jsonl',
      'rollouts.jsonl',
      'rounds.jsonl',
      'principles.json',
      'final/adapter_model.safetensors',
    ]) {
      const [resumed, straight] = [copy, 'run'].map((folder) => readFileSync(workspace.path(`${folder}/${file}`)));
      expect(resumed.equals(straight), `${copy}/${file}`).toBe(true);
    }
  }
});

it('waits for a judge that is away and for a review, takes the edited file, and writes the key nowhere', async () => {
  let isAway = true;
  const server = await serveJudge(({ question }) => {
    if (isAway) return { status: 401, body: { error: `Bad key ${KEY}` } };
    if (!question.includes('"edits"')) return question.includes('bright') ? 'Yes.' : 'No.';
    return '```json\n{"edits": [{"op": "add", "text": "Look twice.", "reason": "It was hasty."}]}\n```';
  });
  onTestFinished(() => server.close());
  const rows = [0, 3, 6, 9, 12, 15].map((index) => scanCase('train', index).row);
  for (const [index, { images }] of rows.entries())
    workspace.write(`scans/images/${index}.png`, await scanImage(images[0]));
  const lines = rows.map(({ problem, answers }, index) => `${index}.png,"${problem}",${answers[0]},own`);
  workspace.write('scans/metadata.csv', ['file_name,question,answer,modality', ...lines].join('\n'));
  const values = {
    dataset_name: 'scans',
    evo_judge: 'm',
    evo_judge_url: server.baseUrl,
    evo_editor: null,
    evo_review: true,
    evo_judge_check: false,
  };
  const command = [
    ...train('judged', { ...values, evo_principles: workspace.write('mine.json', '["Name the shade."]') }),
    '--resume',
  ];
  const options = { env: { JUDGE_API_KEY: KEY, XDG_CACHE_HOME: workspace.path('cache') } };

  const away = await workspace.rollout(command, options);
  expect(away).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Text is sent to[^]*status 401[^]*Stopped after step 0/),
  });
  isAway = false;
  expect((await workspace.succeeds(command, options)).stderr).toMatch(/waits for your review[^]*Stopped after step 3/);
  expect(banksOf('judged')).toMatchObject([
    { modality: 'own', principles: [{ text: 'Name the shade.' }, { text: 'Look twice.' }] },
  ]);

  cpSync(workspace.path('judged'), workspace.path('rolled-back'), { recursive: true });
  const [{ files: first }] = workspace.jsonl('judged/rounds.jsonl');
  workspace.write('rolled-back/principles.json', `${JSON.stringify(first['principles.json'], null, 2)}\n`);
  const editedIn = (run) => editedFile(new RunFolder(workspace.path(run)), 'principles.json');
  expect(await editedIn('judged')).toBeUndefined();
  expect(await readPrinciples(await editedIn('rolled-back'))).toMatchObject({
    banks: [{ principles: [{ text: 'Name the shade.' }] }],
  });

  workspace.write(
    'judged/principles.json',
    workspace.text('judged/principles.json').replace('Look twice.', 'Look thrice.'),
  );
  await workspace.succeeds(command, options);
  expect(banksOf('judged')[0].history[1]).toMatchObject({ op: 'reword', by: 'user', after: 'Look thrice.' });
  expect(server.requests.some(({ question }) => question.endsWith('Principle: Look thrice.'))).toBe(true);
  expect(server.requests.every(({ authorization }) => authorization === `Bearer ${KEY}`)).toBe(true);
  const files = readdirSync(workspace.path('judged'), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes(KEY))).toEqual([]);
  expect(away.stderr).not.toContain(KEY);
});
