import { until } from '../testing.ts';
import { beforeEach, expect, it } from 'vitest';
import type { QueuedRun } from '../../storage/records.ts';
import { allowReward, useQuestions } from '../rewards/consent.ts';
import { refreshQueue, useQueue } from '../state/queue.ts';
import { currentStep, isActive } from '../state/run-record.ts';
import { showRun, stopRun, useRun } from '../state/run.ts';
import { refreshRuns, useRuns } from '../state/runs.ts';
import { studio } from '../state/studio.ts';
import { continueQueue, driveQueue, enqueue, retry } from './drive.ts';
import { isOver, placesOf, settingOf, timeLeft, type Place } from './progress.ts';

const TINY = { max_steps: 2, num_generations: 4, per_device_train_batch_size: 4, eval_sample_size: 0, lora_r: 1 };

beforeEach(async () => {
  await until(() => expect(isActive(useRun.getState().run)).toBe(false));
  showRun(undefined);
  await places();
});

function plan(grid: Record<string, string>, seeds: number, values: object = {}): Promise<QueuedRun[]> {
  const edits = Object.entries<unknown>({ ...TINY, ...values }).map(([key, value]) => ({ key, value }));
  const form = { grid: Object.entries(grid).map(([key, typed]) => ({ key, values: typed })), seeds: `${seeds}` };
  return studio.call((api) => api.planSweep({ preset: 'starter-grpo', edits }, form));
}

async function places(): Promise<Place[]> {
  await Promise.all([refreshQueue(), refreshRuns()]);
  return placesOf(useQueue.getState().runs, useRuns.getState().runs);
}

async function ended(): Promise<Place[]> {
  await until(async () => expect((await places()).every(isOver)).toBe(true));
  await navigator.locks.request('rollout-studio:queue', () => undefined);
  return places();
}

it('lets a default follow the key that is swept', async () => {
  const runs = await plan({ reward_funcs: '[accuracy], [accuracy, length]' }, 1);
  expect(runs.map(({ config }) => config.reward_weights)).toEqual([[1], [1, 1]]);
});

// First, since no user has yet started anything on this page.
it('sends no text away from a page that has only been opened', async () => {
  const judged = { reward_funcs: ['judge'], judge_model: 'big', judge_url: 'https://judge.test/v1' };
  await studio.call(async (api) => api.enqueue(await plan({}, 1, judged)));
  driveQueue();
  await until(async () => expect([await places(), useQueue.getState().hold][1]).toMatch(/sends text/));
  expect(useRuns.getState().runs).toEqual([]);
});

it('goes on past a run that cannot start and one that fails as it trains, which can be tried again', async () => {
  // A reward is tried on a smaller group before its run is stored.
  const code = 'export default ({ group }) => { if (group.length === 9) throw new Error("no luck"); return 0; };';
  await allowReward(code);
  const failing = await plan({}, 1, {
    custom_rewards: { mine: code },
    reward_funcs: ['mine'],
    num_generations: 9,
    per_device_train_batch_size: 9,
  });
  await enqueue([...failing, ...(await plan({ dataset_name: 'gone.csv, starter:animals' }, 1))]);
  const [first, second, third] = await ended();
  expect(first).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('no luck'),
    run: { status: 'failed' },
  });
  expect(second).toMatchObject({ status: 'failed', error: expect.stringContaining('gone.csv'), run: undefined });
  expect(third.run).toMatchObject({ status: 'finished', step: 2, title: 'dataset_name=starter:animals, seed=42' });
  expect(useRun.getState().startError).toBeUndefined();

  await studio.call((api) => api.noteQueued(second.id, { config: third.config }));
  await retry(second);
  expect((await ended()).map(({ status }) => status)).toEqual(['failed', 'finished', 'finished']);
});

it('asks about all the code before anything is queued, and queues nothing if any is refused', async () => {
  const queuing = enqueue(await plan({}, 2, { environment: 'export const reset = () => ({}), step = reset;' }));
  await until(() => expect(useQuestions.getState().waiting).toHaveLength(1));
  useQuestions.getState().waiting[0].answer(false);
  expect([await queuing, await places()]).toEqual([false, []]);
});

it('goes on past a run whose judge cannot be reached, where a lone run would wait', async () => {
  const judged = { reward_funcs: ['judge'], judge_model: 'big', judge_url: 'https://judge.test/v1' };
  await enqueue([...(await plan({}, 1, judged)), ...(await plan({}, 1))]);
  expect(await ended()).toMatchObject([
    { status: 'failed', error: expect.stringContaining('judge.test'), run: { status: 'failed' } },
    { status: 'finished' },
  ]);
});

it('waits when a run is stopped, and then goes on with that same run', async () => {
  const unsubscribe = useRun.subscribe(({ run }) => run?.status === 'running' && currentStep(run) > 0 && stopRun());
  await enqueue(await plan({}, 2, { max_steps: 100_000 }));
  await until(async () => expect([await places(), useQueue.getState().hold][1]).toBeDefined());
  expect((await places()).map(({ run }) => run?.status)).toEqual(['stopped', undefined]);
  await continueQueue();
  await until(async () => expect([await places(), useQueue.getState().hold][1]).toBeDefined());
  unsubscribe();
  expect((await places()).map(({ run }) => run?.status)).toEqual(['stopped', undefined]);
  expect(useRuns.getState().runs).toHaveLength(1);
});

it('gives up on a run that keeps being cut off at one step', async () => {
  const [first, second] = await plan({}, 2);
  await studio.call((api) => api.enqueue([{ ...first, tries: { step: 0, count: 3 } }, second]));
  driveQueue();
  expect((await ended()).map(({ error }) => error)).toEqual(['It was cut off 3 times at step 0.', undefined]);
});

it("adds up the time left, from a setting's own runs before its forecast", async () => {
  const queued = await plan({ beta: '0, 0.1' }, 2);
  const forecasts = new Map(queued.map(({ config }) => [settingOf(config), [10, 20] as const]));
  expect(timeLeft(placesOf(queued), forecasts)).toEqual([40, 80]);
  const later = placesOf(queued.with(0, { ...queued[0], seconds: 7 }));
  expect(timeLeft(later, forecasts)).toEqual([27, 47]);
  expect([timeLeft(later, new Map()), timeLeft(placesOf(queued), new Map())]).toEqual([[21, 21], undefined]);
});
