import { expect, test } from 'vitest';
import { starterRun, starterSteps } from '../runs/diagnosis/testing.ts';
import { diagnosisReporter } from './step-report.ts';

const TRUNCATED = { 'completions/clipped_ratio': 1 };

test('a trouble is explained once, with the flags to try, and then only named as it goes and comes', () => {
  const steps = [...starterSteps(TRUNCATED, [5, 15]).slice(0, 40), ...starterSteps(TRUNCATED).slice(40)];
  expect(steps.flatMap(diagnosisReporter(starterRun()))).toEqual([
    expect.stringMatching(/^Warning: Completions are truncated\. In steps 1 to 7, 43% /),
    expect.stringContaining('max_completion_length from 32 to 64'),
    '  Try: --set max_completion_length=64',
    'Cleared: Completions are truncated.',
    'Warning: Completions are truncated, again.',
  ]);
});

test('a resumed run is judged with its earlier steps', () => {
  const steps = starterSteps({ entropy: 0.02 }, [20, 60]);
  expect(diagnosisReporter(starterRun(), steps.slice(0, 60))(steps[60])[0]).toContain('down from 0.34');
});
