/** Lets a run be paused or stopped in the middle of a step. It uses no timers, which a hidden tab would throttle. */

export class Stopped extends Error {
  override name = 'Stopped';
}

export class Gate {
  private state: 'open' | 'paused' | 'stopped' = 'open';
  private readonly stopping = new AbortController();
  private working = false;
  private pausedMs = 0;
  private errand?: () => Promise<void>;
  private waiters: (() => void)[] = [];

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  pause(): void {
    this.become('paused');
  }

  resume(): void {
    this.become('open');
  }

  stop(): void {
    this.become('stopped');
    this.stopping.abort(new Stopped());
  }

  /** Has the loop do `errand`, in place of any that is still to do, when it next passes. A paused loop does it at once. */
  send(errand: () => Promise<void>): void {
    this.errand = errand;
    this.wake();
  }

  /** Returns at once while the gate is open, waits out a pause, and throws `Stopped` after a stop. */
  async pass(): Promise<void> {
    while (this.state === 'paused' || this.errand) {
      const [wasWorking, since] = [this.working, performance.now()];
      this.setWorking(false);
      await this.until(() => this.state !== 'paused' || this.errand !== undefined);
      const { errand } = this;
      this.errand = undefined;
      await errand?.();
      this.setWorking(wasWorking);
      this.pausedMs += performance.now() - since;
    }
    if (this.state === 'stopped') throw new Stopped();
  }

  /** The events of a loop that calls `pass` as it goes. They end with it, or soon after a stop. */
  async *drive<Event>(events: AsyncGenerator<Event>): AsyncGenerator<Event> {
    try {
      for (;;) {
        const stop = await this.pass().catch((error: unknown) => error);
        this.setWorking(true);
        // The loop hears of a stop where it stands, and may still report the work that it has finished.
        const next = await (stop ? events.throw(stop) : events.next()).finally(() => this.setWorking(false));
        if (next.done) return;
        yield next.value;
      }
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
    }
  }

  /** Resolves once the loop is held here or is between events, so that the weights stand still. */
  idle(): Promise<void> {
    return this.until(() => !this.working);
  }

  /** A clock that does not count pauses. */
  seconds(): number {
    return (performance.now() - this.pausedMs) / 1000;
  }

  private become(state: Gate['state']): void {
    if (this.state !== 'stopped') this.state = state;
    this.wake();
  }

  private setWorking(working: boolean): void {
    this.working = working;
    this.wake();
  }

  private wake(): void {
    for (const waiter of this.waiters.splice(0)) waiter();
  }

  private async until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise<void>((resolve) => this.waiters.push(resolve));
  }
}
