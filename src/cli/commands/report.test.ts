import { expect, it } from 'vitest';
import { Workspace } from '../testing.ts';
import { reportCommand } from './report.ts';

const workspace = new Workspace();

async function reportOf(name: string, lineEnd: string): Promise<string> {
  const lines = [0, 1, 2].map((step) => `{"step":${step},"eval_accuracy":${step / 4}}${lineEnd}`);
  workspace.write(`${name}/config.yaml`, 'max_steps: 2\n');
  workspace.write(`${name}/metrics.jsonl`, lines.join(''));
  await reportCommand([workspace.path(name)], { output: workspace.path(`${name}.html`) });
  return workspace.text(`${name}.csv`);
}

it.each(['\n', '\r\n', '\r'])('reads metrics whose lines end with %j, and replaces its own table', async (lineEnd) => {
  expect(await reportOf('ends', lineEnd)).toContain('ends,eval_accuracy,1,0.5,');
});

it("leaves a CSV of the user's that has the page's name", async () => {
  workspace.write('heart.csv', 'age,disease\n63,1\n');
  await expect(reportOf('heart', '\n')).rejects.toThrow("heart.csv: the report's table would write over this file");
  expect(workspace.text('heart.csv')).toBe('age,disease\n63,1\n');
});
