import { expect, test } from 'vitest';
import { EMPTY_LOG } from '../../base/metric-log.ts';
import type { RunInfo, StepUpdate } from '../../workers/runs/protocol.ts';
import { currentStep, hasUnexportedWork, recordOf, withUpdate, type RunRecord } from './run-record.ts';

const GROUP = { problem: 'cough', answers: ['Croup'], rollouts: [] };
const NO_HISTORY = { notices: [], warmUp: [], metrics: EMPTY_LOG, heldOut: [] };
const FRESH = recordOf({ ...NO_HISTORY, id: 1, info: {} as RunInfo, status: 'training' }, 'running');

function step(step: number, more: Partial<StepUpdate> = {}): StepUpdate {
  return { type: 'step', step, metrics: { reward: 1 }, groups: [], tokensPerSecond: 1, secondsLeft: 1, ...more };
}

const after = (...updates: Parameters<typeof withUpdate>[1][]): RunRecord => updates.reduce(withUpdate, FRESH);

test('held-out scores and the latest rollouts outlast steps that have none', () => {
  const run = after(step(0, { evaluation: 'a' }), step(1, { evaluation: 'b', groups: [GROUP] }), step(2));
  expect(run.heldOut.map(({ detail }) => detail)).toEqual(['a', 'b']);
  expect(run.latestGroups).toEqual({ step: 1, groups: [GROUP] });
});

test('a run that goes back to a checkpoint forgets the steps after it', () => {
  const run = after(step(1, { evaluation: 'a', groups: [GROUP] }), { type: 'rewound', history: NO_HISTORY });
  expect([currentStep(run), run.heldOut, run.latestGroups, run.status]).toEqual([0, [], undefined, 'running']);
});

test('there is work to lose only where the weights could not be stored', () => {
  expect(hasUnexportedWork(after(step(1), { type: 'ended', outcome: 'stopped', unsaved: false }))).toBe(false);
  expect(hasUnexportedWork(after(step(1), { type: 'ended', outcome: 'failed', unsaved: true }))).toBe(true);
});
