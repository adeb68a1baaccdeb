import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Pacer } from './pacer.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance'] }));
afterEach(() => void vi.useRealTimers());

function cardPacer() {
  const pending: (() => void)[] = [];
  const onSubmittedWorkDone = () => new Promise<undefined>((resolve) => pending.push(() => resolve(undefined)));
  const pacer = new Pacer({ onSubmittedWorkDone }, false);
  const submit = (work: number) => {
    pacer.record(work);
    pacer.submitted();
  };
  const finishOne = async (milliseconds: number) => {
    await vi.advanceTimersByTimeAsync(milliseconds);
    pending.shift()?.();
    await vi.advanceTimersByTimeAsync(0);
  };
  return { pacer, submit, finishOne };
}

it('settles on the work that a card does in 30 ms', async () => {
  const { pacer, submit, finishOne } = cardPacer();
  const workPerMillisecond = 1e9;
  for (let i = 0; i < 12; i++) {
    const work = pacer.workPerSubmit;
    submit(work);
    await finishOne(work / workPerMillisecond);
  }
  expect(pacer.workPerSubmit / workPerMillisecond).toBeCloseTo(30, 0);
});

it('is not carried away by reports that arrive together', async () => {
  const { pacer, submit, finishOne } = cardPacer();
  const first = pacer.workPerSubmit;
  for (let i = 0; i < 8; i++) submit(first);
  for (let i = 0; i < 8; i++) await finishOne(0);
  expect(pacer.workPerSubmit).toBe(2 * first);
});

it('holds the caller while more than two full submits are in flight', async () => {
  const { pacer, submit, finishOne } = cardPacer();
  for (let i = 0; i < 4; i++) submit(pacer.workPerSubmit);
  let released = false;
  void pacer.wait().then(() => (released = true));
  await finishOne(1);
  expect(released).toBe(false);
  await finishOne(1);
  expect(released).toBe(true);
});

it('lets up to sixteen short submits be in flight', () => {
  const { pacer, submit } = cardPacer();
  for (let i = 0; i < 16; i++) submit(1);
  expect(pacer.isAhead).toBe(false);
  submit(1);
  expect(pacer.isAhead).toBe(true);
});
