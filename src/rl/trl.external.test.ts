import { expect, test } from 'vitest';
import { runPython } from '../model/testing/python.ts';

test("the fixtures' runs are those of TRL's GRPOTrainer, but for the known departures", async ({ annotate }) => {
  const report = await runPython('check_trl.py');
  await annotate(report);
  const agreeing = report.split('\n').filter((line) => line.includes(': weights') && !line.includes('expected'));
  expect(agreeing).toHaveLength(26);
});
