import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { packagePath } from '../paths.ts';
import { overrides, parseLines, Workspace } from '../testing.ts';

interface Vectors {
  option_sets: Record<string, object>;
  cases: {
    format_pattern: string;
    K: number;
    completion: string;
    golds: string[];
    expected: Record<string, Record<string, number>>;
  }[];
}

const workspace = new Workspace();

it("scores as the paper's code does, under its config file and strict_scoring: false", async () => {
  const vectors = JSON.parse(readFileSync(packagePath('../shared/vectors/multi-answer.json'), 'utf8')) as Vectors;
  const runs = vectors.cases.flatMap(({ format_pattern, K, completion, golds, expected }) =>
    Object.entries(expected).map(([options, rewards]) => ({
      line: { completion, answers: golds, format_pattern, num_candidates: K, ...vectors.option_sets[options] },
      rewards,
    })),
  );
  const lines = workspace.writeJsonl(
    'lines.jsonl',
    runs.map(({ line }) => line),
  );
  const config = packagePath('../shared/configs/rlcr_multi.yaml');
  const asThePaper = ['--config', config, ...overrides({ strict_scoring: false })];
  const { stdout } = await workspace.succeeds(['score', ...asThePaper, '--completions', lines]);
  expect(parseLines(stdout)).toEqual(
    runs.map(({ rewards }) =>
      Object.fromEntries(['format', 'accuracy', 'brier'].map((name) => [name, expect.closeTo(rewards[name], 9)])),
    ),
  );
});
