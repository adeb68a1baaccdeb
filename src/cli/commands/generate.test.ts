import { readFileSync } from 'node:fs';
import { beforeAll, expect, it } from 'vitest';
import { unzipped } from '../../base/testing.ts';
import { openTokenizer } from '../../model/tokenizer.ts';
import { folderFiles } from '../folder.ts';
import { packagePath } from '../paths.ts';
import { parseLines, Workspace } from '../testing.ts';

interface Line {
  readonly text: string;
  readonly valid: boolean;
  readonly answers: { answer: string; confidence: number }[];
  readonly truncated: boolean;
  readonly prompt_ids: number[];
  readonly completion_ids: number[];
  readonly logprobs: number[];
}

const PROMPT = 'An adult has a headache, nausea and dizziness.';
const CHECKPOINT = 'starter-run/checkpoint-6';

const workspace = new Workspace();

const generate = (model: string, ...more: string[]): string[] => [
  'generate',
  '--model',
  model,
  '--prompt',
  PROMPT,
  ...more,
];

let lines: Line[];

beforeAll(async () => {
  const files = await unzipped(readFileSync(packagePath('e2e/fixtures/starter-run.zip')));
  for (const [path, bytes] of Object.entries(files)) workspace.write(path, bytes);
  for (const name of ['adapter_model.safetensors', 'adapter_config.json']) {
    const text = readFileSync(workspace.path(`${CHECKPOINT}/${name}`), 'latin1');
    const moved = name.endsWith('.json') ? text.replace('"starter"', '"/gone/base"') : text;
    workspace.write(`moved/${name}`, Buffer.from(moved, 'latin1'));
  }
  lines = parseLines((await workspace.succeeds(generate(CHECKPOINT, '--samples', '4', '--json'))).stdout);
});

it("prints a line a sample, drawn with the checkpoint's own prompt", async () => {
  const tokenizer = await openTokenizer(folderFiles(packagePath('public/starter')));
  expect(lines).toHaveLength(4);
  expect(new Set(lines.map(({ text }) => text)).size).toBeGreaterThan(1);
  for (const { text, answers, prompt_ids, completion_ids, logprobs, ...verdict } of lines) {
    expect(verdict).toEqual({ valid: true, truncated: false, grammar: false });
    expect(tokenizer.decode(prompt_ids)).toMatch(new RegExp(`Give your top 3, with confidences[^]*PROBLEM: ${PROMPT}`));
    expect(tokenizer.decode(completion_ids.slice(0, -1))).toBe(text);
    expect(logprobs).toHaveLength(completion_ids.length);
    const stated = [...text.matchAll(/<answer\d> (.+) <\/answer\d>\n<confidence\d> (\S+)/g)];
    expect(answers).toEqual(stated.map(([, answer, confidence]) => ({ answer, confidence: Number(confidence) })));
  }
});

it('streams the same first sample for a case on standard input, and says when it was cut off', async () => {
  const args = ['generate', '--model', CHECKPOINT, '--prompt', '-', '--set', 'max_completion_length=6'];
  const { stdout, stderr } = await workspace.succeeds(args, { input: `${PROMPT}\n` });
  expect(stdout).toMatch(/<confidence1> [\d.]+\n$/);
  expect(stdout).toBe(`${lines[0].text.slice(0, stdout.length - 1)}\n`);
  expect(stderr).toContain('Cut off at 6 tokens');
});

it.each<[string, string[], RegExp]>([
  ['an adapter without its base', generate('moved'), /\/gone\/base: no such folder[^]*--base/],
  ["a run's folder", generate('starter-run'), /starter-run is a run's folder.*starter-run\/final/],
  ['a temperature that is no number', generate('starter', '--temperature', 'hot'), /--temperature.*hot/],
  [
    'more tokens than the model has positions',
    generate('starter', '--set', 'max_completion_length=99999'),
    /positions/,
  ],
])('refuses %s', (_, args, message) => workspace.refuses(args, message));
