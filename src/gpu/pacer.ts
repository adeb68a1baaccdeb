/**
 * Keeps submits short and few in flight, so that the desktop stays smooth and no watchdog resets the GPU
 * (Windows does after 2 s). It learns from finished submits how much work fits in the target time.
 */

const CARD_SUBMIT_MS = 30;
/** A software adapter draws no desktop, and gains from longer submits. */
const SOFTWARE_SUBMIT_MS = 200;
/** In full submits' work. Short ones, with which an idle card is started, count for less. */
const IN_FLIGHT = 2;
const MOST_SUBMITS = 16;
const LEAST_WORK = 1e8;

export class Pacer {
  workPerSubmit = LEAST_WORK;
  private readonly targetMs: number;
  private recorded = 0;
  private lastFinishedAt = 0;
  private readonly inFlight: { readonly share: number; readonly done: Promise<void> }[] = [];

  constructor(
    private readonly queue: Pick<GPUQueue, 'onSubmittedWorkDone'>,
    software: boolean,
  ) {
    this.targetMs = software ? SOFTWARE_SUBMIT_MS : CARD_SUBMIT_MS;
  }

  record(work: number): void {
    this.recorded += work;
  }

  get submitIsFull(): boolean {
    return this.recorded >= this.workPerSubmit;
  }

  submitted(): void {
    const { recorded: work, submitIsFull: wasFull } = this;
    this.recorded = 0;
    if (work === 0) return;
    const submittedAt = performance.now();
    const finished = (): void => {
      const now = performance.now();
      const fitting = (work * this.targetMs) / Math.max(now - Math.max(submittedAt, this.lastFinishedAt), 0.1);
      // A short submit is mostly latency, and says nothing. Reports can arrive in a clump and flatter the adapter, so
      // the budget at most doubles.
      if (wasFull) this.workPerSubmit = Math.max(LEAST_WORK, Math.min(fitting, 2 * work));
      this.lastFinishedAt = now;
      void this.inFlight.shift();
    };
    // A lost device is reported by the next read.
    const done = this.queue.onSubmittedWorkDone().then(finished, finished);
    this.inFlight.push({ share: Math.min(1, Math.max(work / this.workPerSubmit, IN_FLIGHT / MOST_SUBMITS)), done });
  }

  get submitsInFlight(): number {
    return this.inFlight.length;
  }

  get isAhead(): boolean {
    return this.inFlight.reduce((total, { share }) => total + share, 0) > IN_FLIGHT;
  }

  async wait(): Promise<void> {
    while (this.isAhead) await this.inFlight[0].done;
  }
}
