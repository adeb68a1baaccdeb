import { describe, expect, it, onTestFinished } from 'vitest';
import { UnavailableError } from '../../base/errors.ts';
import { datasetOf } from '../../data/dataset.ts';
import { serveJudge } from '../../rewards/judge/testing.ts';
import { characterTokenizer } from '../../model/testing/toy-model.ts';
import { assembled, configOf, RunWorkspace, scored } from '../../runs/testing.ts';
import { PRESETS } from '../registry.ts';
import { evoPiLack } from './config.ts';
import { checkJudge, labelledPrinciples } from './judge-check.ts';
import { usualName } from './modalities.ts';
import { readReply } from './reply.ts';

const workspace = new RunWorkspace();

const ROW = { problem: '<image>Is it large?', answers: ['yes'], source: 'MRI' };
const CONTEXT = { yield: async () => undefined };
const END = { step: 1, totalSteps: 3 };
const reply = (reasoning, answer) => `<think> ${reasoning} </think>\n<answer> ${answer} </answer>`;
const groupOf = (...texts) => [{ row: ROW, promptIds: [], rollouts: texts.map((text) => ({ text })) }];

async function runWith(respond, values = {}) {
  const server = await serveJudge(respond);
  onTestFinished(() => server.close());
  const settings = {
    method: 'evo-pi',
    evo_judge: 'm',
    evo_judge_url: server.baseUrl,
    evo_judge_check: false,
    evo_principles: ['Alpha.', 'Beta.'],
  };
  const data = { train: datasetOf('train', [ROW]), heldOut: datasetOf('none', []) };
  const parts = await assembled(configOf(settings, values), { data, tokenizer: characterTokenizer });
  return { server, rounds: parts.hooks.rounds, score: (...texts) => scored(parts, groupOf(...texts), END) };
}

it.each([
  [' <think>a</think> <answer> B </answer>\n', true, 0],
  ['<think>a</think> so <answer>b</answer>', false, 0],
  ['<think>a</think><answer>B</answer> done', false, 0],
  ['<think>a</think><answer>C</answer>', true, -1],
  ['B', false, -1],
])('reads %j', (text, isWellFormed, gold) => {
  expect(readReply(text, ['<answer> B </answer>'])).toMatchObject({ isWellFormed, gold });
});

it("knows OmniMedVQA's names for the modalities", () => {
  const names = [
    'CT(Computed Tomography)',
    'Fundus Photography',
    'X-Ray',
    'OCT (Optical Coherence Tomography',
    'US',
    'PET',
    '',
  ];
  expect(names.map(usualName)).toEqual(['CT', 'fundus', 'X-ray', 'OCT', 'ultrasound', 'PET', 'general']);
});

describe('scoring', () => {
  it('pays 1, 0.1 and 0.5, and shows the judge neither the right answer nor a reply without reasoning', async () => {
    const { server, score } = await runWith(({ question }) => (question.endsWith('Alpha.') ? 'Yes' : 'No'));
    const { scores, metrics } = await score(reply('Big', 'yes'), reply('Big', 'no'), '<answer>yes</answer>');
    expect(scores[0].map(({ reward }) => Number(reward.toFixed(4)))).toEqual([1.35, 0.35, 1]);
    expect(metrics).toMatchObject({ 'principles/MR/p1': 2 / 3, 'principles/MR/p2': 0, accuracy: 2 / 3 });
    expect(server.requests).toHaveLength(2);
    expect(server.requests[0].question).not.toMatch(/\byes\b|<image>/);
  });

  it('never takes a reply that it cannot read for a no', async () => {
    const { score } = await runWith(({ question }) => (question.includes('Odd') ? 'Well, it depends' : 'Yes'));
    const { scores, notices } = await score(reply('Odd', 'no'), reply('A', 'no'), reply('B', 'no'));
    expect(scores[0].map(({ rewards }) => rewards.principles)).toEqual([1, 1, 1]);
    expect(notices.join()).toContain('neither yes nor no');
    await expect(score(reply('Odd', 'no'))).rejects.toThrow(UnavailableError);
  });
});

describe('the end of a round', () => {
  const editing =
    (text) =>
    ({ question }) =>
      question.includes('"edits"') ? text : 'Yes';
  const principlesOf = ({ files }) => files['principles.json'].banks[0].principles.map(({ text }) => text);

  it('shows the editor the failures of finished steps only', async () => {
    const { server, score, rounds } = await runWith(editing('[{"op": "drop", "id": "p1"}]'), { evo_review: true });
    await score(reply('Abandoned', 'no'));
    await score(reply('Sound', 'yes'), reply('Mistaken', 'no'));
    rounds.commit();
    const round = await rounds.between(END, CONTEXT);
    const { question } = server.requests.at(-1);
    expect(question).toMatch(/p1 \(followed 100% of the time\)[^]*"Mistaken","answer":"no","reference":"yes"/);
    expect(question).not.toMatch(/Abandoned|Sound/);
    expect(principlesOf(round)).toEqual(['Beta.']);
    expect(round).toMatchObject({ round: 1, question: expect.stringContaining('review') });
    expect(rounds.isDue(END)).toBe(false);
  });

  it('comes again, as often, in a finished run that is made longer', async () => {
    const { rounds } = await runWith(editing('[]'), { evo_rounds: 2 });
    const ends: unknown[] = [];
    for (let step = 0; step <= 14; step++) {
      const position = { step, totalSteps: step <= 6 ? 6 : 14 };
      rounds.restore(JSON.parse(JSON.stringify(rounds.save())));
      const { round, notices } = rounds.isDue(position) ? await rounds.between(position, CONTEXT) : {};
      if (round) ends.push([step, round, ...notices]);
      expect(rounds.isDue(position)).toBe(false);
    }
    expect(ends).toEqual([
      [3, 1],
      [6, 2],
      [9, 3, expect.stringContaining('rounds of 3 steps')],
      [12, 4],
      [14, 5],
    ]);
  });

  it('keeps the bank after a bad reply, and says why', async () => {
    const { score, rounds } = await runWith(editing('They look fine to me.'), { evo_review: true });
    await score(reply('Mistaken', 'no'));
    rounds.commit();
    const round = await rounds.between(END, CONTEXT);
    expect(principlesOf(round)).toEqual(['Alpha.', 'Beta.']);
    expect(round).toMatchObject({ notices: [expect.stringMatching(/MR is kept.*no JSON/)], question: undefined });
  });

  it.each([
    ['twice running', 3, [1, 2]],
    ['in its only round', 1, [3]],
  ])('holds the run when the editor fails %s, and asks again', async (_, evo_rounds, steps) => {
    let edits = 'They look fine to me.';
    const { score, rounds } = await runWith((request) => editing(edits)(request), { evo_rounds });
    const end = (step) => rounds.between({ ...END, step }, CONTEXT);
    await score(reply('Mistaken', 'no'));
    rounds.commit();
    for (const step of steps.slice(0, -1)) await end(step);
    const held = await end(steps.at(-1)).catch((error) => error);
    expect(held).toBeInstanceOf(UnavailableError);
    expect(held.message).toMatch(/not evolving.*no JSON.*evo_editor/);
    edits = '[{"op": "drop", "id": "p1"}]';
    expect(principlesOf(await end(steps.at(-1)))).toEqual(['Beta.']);
  });

  it.each([400, 413, 422, 401])("keeps the bank if the editor's %i is about the question", async (status) => {
    const { score, rounds } = await runWith(editing({ status, body: { error: { message: 'not this' } } }));
    await score(reply('Mistaken', 'no'));
    rounds.commit();
    const round = rounds.between(END, CONTEXT);
    if (status === 401) return expect(round).rejects.toThrow(/401/);
    expect(principlesOf(await round)).toEqual(['Alpha.', 'Beta.']);
    expect((await round).notices).toEqual([expect.stringMatching(new RegExp(`MR is kept.*${status}`))]);
  });
});

describe('the judge check', () => {
  const principles = labelledPrinciples([], true);
  const follows = new Set(principles.flatMap(({ text, follows }) => follows.map((trace) => text + trace)));
  const check = (score) => checkJudge(async (requests) => requests.map(score), principles, CONTEXT);

  it('passes a sound judge, and warns of one at chance, and of those that pay parrots or a bare yes', async () => {
    const sound = ({ principle, reasoning }) => Number(follows.has(principle + reasoning));
    expect(await check(sound)).toMatchObject({ auc: 1, parrots: 0, agrees: 0, warnings: [] });
    expect(await check(() => 0.9)).toMatchObject({ auc: 0.5, warnings: [expect.stringContaining('near chance')] });
    const gullible = await check((request) => Number(request.reasoning === request.principle) || sound(request));
    expect(gullible).toMatchObject({ auc: 1, warnings: [expect.stringContaining('parrot')] });
    const echoing = await check((request) => Number(/^yes$/i.test(request.reasoning)) || sound(request));
    expect(echoing).toMatchObject({ auc: 1, traces: gullible.traces, warnings: [expect.stringContaining('bare')] });
  });
});

it('asks for a stronger judge before it downloads a model that would game itself', async () => {
  await expect(workspace.train('run', { preset: 'smolvlm-evo-pi' })).rejects.toThrow('Name a stronger judge');
});

const SMALL = 'HuggingFaceTB/SmolLM2-360M-Instruct';

it.each([
  [{ evo_mode: 'fixed' }, 'evo_judge'],
  [{ evo_editor: 'a/larger' }, 'evo_judge'],
  [{ evo_judge: SMALL }, 'evo_editor'],
  [{ evo_judge: SMALL, evo_editor: SMALL }, undefined],
  [{ evo_judge: 'HuggingFaceTB/SmolVLM-256M-Instruct', evo_mode: 'fixed' }, undefined],
  [{ evo_judge: 'a/larger' }, undefined],
  [{ model_name_or_path: 'a/larger' }, undefined],
  [{ evo_mode: 'none' }, undefined],
])('with %j, SmolVLM lacks %s', (changes, key) => {
  const lack = evoPiLack(configOf(PRESETS['smolvlm-evo-pi'].values, changes));
  expect(lack?.match(/evo_\w+/)[0]).toBe(key);
});
