import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { runBoxes } from './time-boxes.ts';

/** `stuck` starts a process of its own, says so, and then never lets its event loop turn. */
const PROGRAM = `
  const [how, marker] = process.argv.slice(2);
  if (how === 'crashes') process.exit(3);
  if (how === 'ends') process.send({ said: 'all' }, () => process.disconnect());
  if (how === 'stuck') {
    const { pid } = require('node:child_process').spawn('sleep', ['1000'], { stdio: 'ignore' });
    process.send({ pid, folder: process.env.TMPDIR }, () => {
      require('node:fs').writeFileSync(marker, '');
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });
  }`;

it.runIf(process.platform === 'linux')(
  'stops a box at its share of the time, keeps what it sent, and goes on',
  async () => {
    const folder = mkdtempSync(join(tmpdir(), 'boxes-'));
    onTestFinished(() => (vi.useRealTimers(), rmSync(folder, { recursive: true })));
    const [program, marker] = [join(folder, 'program.cjs'), join(folder, 'marker')];
    writeFileSync(program, PROGRAM);
    const pause = (
      (later) => () =>
        new Promise((resolve) => later(resolve, 20))
    )(setTimeout);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });

    const boxes = Object.entries({ ends: 4, stuck: 1, crashes: 3 }).map(([how, weight]) => ({
      args: [how, marker],
      weight,
    }));
    const running = runBoxes<{ pid: number; folder: string }>(program, boxes, 80_000);
    while (!existsSync(marker)) await pause();
    vi.advanceTimersToNextTimer();
    const [ends, stuck, crashes] = await running;

    expect(ends).toEqual({ message: { said: 'all' }, ending: 'done', seconds: 0 });
    expect([stuck.ending, stuck.seconds, crashes.ending]).toEqual(['out of time', 20, 'crashed']);
    expect(existsSync(stuck.message!.folder)).toBe(false);
    // It is gone, or a zombie that a container's first process has not collected.
    const status = `/proc/${stuck.message!.pid}/stat`;
    await vi.waitFor(() => expect(existsSync(status) ? readFileSync(status, 'utf8') : ' Z ').toContain(' Z '));
  },
);
