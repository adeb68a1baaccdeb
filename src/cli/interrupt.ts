/** Ctrl-C, a scheduler's SIGTERM and a closed terminal's SIGHUP, during training. */
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { say } from './terminal.ts';

/** Under npm, one key press arrives twice: from the terminal, and passed on by npm. */
const SAME_PRESS_MILLISECONDS = 300;

/**
 * Until a step has finished there is nothing to save, so a signal keeps its usual meaning. From `afterStep` on, the
 * first one only asks; a second ends the process, which loses no file, since each is written whole or not at all.
 */
export class Interrupt {
  /** Set once a stop has been asked for: the status by which a shell knows the signal. */
  exitCode?: number;
  private requestedAt = 0;
  private isListening = false;

  private readonly listeners = {
    SIGINT: (): void => this.receive('SIGINT'),
    SIGTERM: (): void => this.receive('SIGTERM'),
    SIGHUP: (): void => this.hangUp(),
  };

  constructor(private readonly run: { stop(): void }) {}

  afterStep(): void {
    if (this.exitCode !== undefined) this.run.stop();
    if (this.isListening) return;
    this.isListening = true;
    for (const [signal, listener] of Object.entries(this.listeners)) process.on(signal, listener);
  }

  /** Gives the signals their usual meaning again, unless one has come and the process is on its way out. */
  release(): void {
    if (this.exitCode !== undefined) return;
    for (const [signal, listener] of Object.entries(this.listeners)) process.off(signal, listener);
  }

  private receive(signal: 'SIGINT' | 'SIGTERM'): void {
    if (this.exitCode === undefined) {
      this.requestedAt = performance.now();
      this.exitCode = 128 + constants.signals[signal];
      say('Stopping when this step ends, with a checkpoint. Press Ctrl-C again to stop now, without one.');
    } else if (performance.now() - this.requestedAt > SAME_PRESS_MILLISECONDS) {
      // Unlike process.exit(), this does not wait for the GPU.
      process.removeAllListeners(signal).kill(process.pid, signal);
    }
  }

  /**
   * The step in hand is given up, because a logout or Windows kills the process seconds later. The shell and the kernel
   * each send the signal, and a logout adds SIGTERM, so none of those counts as a second press.
   */
  private hangUp(): void {
    // On its way out Node restores the terminal's modes, and aborts if that is gone, unless these are closed.
    if (this.requestedAt < Infinity) process.once('exit', () => [0, 1, 2].forEach((stream) => closeSync(stream)));
    this.requestedAt = Infinity;
    this.exitCode ??= 128 + constants.signals.SIGHUP;
    this.run.stop();
  }
}
