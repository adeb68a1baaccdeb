/**
 * Batched decoding, in *bursts* of a few passes. Within a burst, drawn tokens never leave the GPU. Between bursts the CPU
 * reads them, has the scheduler arrange the rows again, and prefills what the pool lacks: a new rollout's prompt, or
 * whatever the grammar forces next. A burst is cut short where every rollout is sure to have reached such a stretch.
 */
import { sum } from '../../base/statistics.ts';
import { GpuError, type Gpu } from '../../gpu/device.ts';
import { CURSOR_WORDS, stepAutomaton } from '../../gpu/kernels/automaton.ts';
import { maskWords, setBit } from '../../gpu/kernels/distribution.ts';
import type { Token } from '../../gpu/kernels/placement.ts';
import { sample, type SamplingSettings } from '../../gpu/kernels/sample.ts';
import { from, type DeviceBuffer } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import { Draft, roomOf, type Completion, type CompletionRules, type RolloutRequest } from './draft.ts';
import type { Cut, Head } from './head.ts';
import { KvPool, SPARE_SLOT } from './kv-pool.ts';
import type { Plan } from './plan.ts';
import { BURST, passesLeft, Scheduler, type Running } from './scheduler.ts';
import type { Transformer } from './transformer.ts';

export interface Sampling extends SamplingSettings, CompletionRules {
  /** The prompts go on from the rollouts of the call before, whose keys and values are used if they are still there. */
  readonly continues?: boolean;
  /** Told of a finished rollout while the device works on others. It may never be told of some. */
  readonly onEnded?: (rollout: number, completion: Completion) => void;
}

const DRAW_WORDS = 3;

/** Told of a rollout's new tokens, forced ones included. While one listens, a burst is one token long. */
export type OnTokens = (rollout: number, ids: readonly number[]) => void;

type Decoder = ReturnType<Transformer['decoder']>;
type Row = Running<Draft>;

/** A burst that has been queued. Its token records and draws start at `firstToken`, pass by pass. */
interface Burst {
  readonly firstToken: number;
  readonly passes: number;
}

/** The record of a row that has ended, in a burst that others go on with. The first path is the spare slot. */
const FILLER: Token = { position: 0, slot: SPARE_SLOT, path: 0, reach: 0 };

export class Sampler {
  private readonly gpu: Gpu;
  private readonly keys: DeviceBuffer;
  private readonly masks: DeviceBuffer;
  private readonly seen: DeviceBuffer;
  private readonly cursors: DeviceBuffer;
  private readonly draws: DeviceBuffer;
  private table: DeviceBuffer;
  private tableData?: Uint32Array;
  /** As the last call left it. */
  private pool?: KvPool;

  constructor(
    private readonly allocator: Allocator,
    private readonly transformer: Transformer,
    private readonly head: Head,
    private readonly plan: Plan,
    private readonly vocabSize: number,
  ) {
    this.gpu = allocator.gpu;
    this.keys = allocator.words('rollout keys', plan.wave);
    this.masks = allocator.words('grammar masks', plan.wave * maskWords(vocabSize));
    this.seen = allocator.words('seen ids', plan.wave * maskWords(vocabSize));
    this.cursors = allocator.words('grammar cursors', plan.wave * CURSOR_WORDS);
    this.draws = allocator.words('draws', 2 * plan.wave * BURST * DRAW_WORDS);
    this.table = allocator.words('grammar', 0);
  }

  async run(
    requests: readonly RolloutRequest[],
    sampling: Sampling,
    onProgress?: (done: number, total: number) => void,
    onTokens?: OnTokens,
  ): Promise<Completion[]> {
    const { grammar } = sampling;
    for (const request of requests) {
      const [length, room] = [request.promptIds.length, roomOf(request, sampling)];
      if (length > 0 && length + room <= this.plan.sequenceLength) continue;
      throw new RangeError(`A prompt of ${length} tokens and ${room} more do not fit the plan`);
    }
    if (grammar && grammar.table !== this.tableData) {
      this.table = this.allocator.atLeast(this.table, grammar.table.length);
      this.gpu.write(this.table, (this.tableData = grammar.table));
    }
    const drafts = this.transformer.images.place(requests).map((request) => new Draft(request, sampling));
    const total = sum(requests.map((request) => roomOf(request, sampling)));
    const tell = (): void => {
      if (!onTokens) return;
      for (const [rollout, draft] of drafts.entries()) {
        const ids = draft.takeUntold();
        if (ids.length > 0) onTokens(rollout, ids);
      }
    };
    const report = (): void => {
      tell();
      onProgress?.(
        drafts.reduce((done, { room }) => done - room, total),
        total,
      );
    };
    tell();
    const unended = new Set(drafts.keys());
    const tellEnded = (): void => {
      for (const rollout of unended) {
        if (drafts[rollout].room === 0 && unended.delete(rollout))
          sampling.onEnded?.(rollout, drafts[rollout].completion());
      }
    };
    const pool = (sampling.continues && this.pool) || new KvPool(this.plan.slots);
    this.forget();
    const scheduler = new Scheduler(drafts, pool, this.plan.wave);
    const longest = onTokens ? 1 : BURST;
    // A card would idle through each read-back. What a grammar forces must be known before the next burst.
    const runsAhead = this.gpu.tuning === 'card' && !grammar && !onTokens;
    const cut = grammar && this.head.cutTo(grammar.states.flatMap(({ edges }) => edges.map(({ id }) => id)));
    const decoders = new Map<number, Decoder>();
    for (let rows = scheduler.arrange(); rows.length > 0; rows = scheduler.arrange()) {
      const decoder = decoders.get(rows.length) ?? this.transformer.decoder(rows.length);
      decoders.set(rows.length, decoder);
      await this.prefill(rows);
      this.uploadRowState(
        rows.map(({ draft }) => draft),
        sampling,
      );
      const queue = (firstToken: number): Promise<Burst> =>
        this.queue(rows, decoder, firstToken, longest, sampling, cut);
      for (let burst: Burst | undefined = await queue(0); burst; report()) {
        const { firstToken, passes }: Burst = burst;
        const reading = this.gpu.read(this.draws, firstToken * DRAW_WORDS * 4, passes * rows.length * DRAW_WORDS * 4);
        // It is awaited below, unless the next burst throws first.
        reading.catch(() => undefined);
        burst = runsAhead && scheduler.goOn() ? await queue(BURST * this.plan.wave - firstToken) : undefined;
        tellEnded();
        appendDraws(rows, await reading, passes);
      }
    }
    // An image's ids mean something else in the next call.
    if (!requests.some(({ images }) => images?.length)) this.pool = pool;
    return drafts.map((draft) => draft.completion());
  }

  /** For when the pool's memory has been used for something else, or the weights have changed. */
  forget(): void {
    this.pool = undefined;
  }

  /** Fills the pool with every row's known tokens but its last, which starts the next burst. */
  private async prefill(rows: readonly Row[]): Promise<void> {
    const behind = rows.filter(({ draft, cached }) => cached < draft.ids.length - 1);
    const { paths, starts } = pathsOf(behind);
    const ids: number[] = [];
    const tokens: Token[] = [];
    for (const [i, row] of behind.entries()) {
      for (; row.cached < row.draft.ids.length - 1; row.cached++) {
        ids.push(row.draft.ids[row.cached]);
        tokens.push({ position: row.cached, slot: row.lease.slots[row.cached], path: starts[i], reach: 0 });
      }
    }
    for (let first = 0; first < ids.length; first += this.plan.rows) {
      const end = Math.min(first + this.plan.rows, ids.length);
      this.transformer.setIds(0, ids.slice(first, end));
      this.transformer.place(0, { tokens: tokens.slice(first, end), paths });
      await this.transformer.forward({ purpose: 'prefill', firstRow: 0, firstToken: 0, rows: end - first });
    }
  }

  /** Each pass leaves the ids that it drew where the next one reads them, so no burst need wait for the one before. */
  private async queue(
    active: readonly Row[],
    decode: Decoder,
    start: number,
    longest: number,
    sampling: Sampling,
    cut: Cut | undefined,
  ): Promise<Burst> {
    const { gpu, transformer, vocabSize, keys, masks, seen, cursors, draws, table } = this;
    const { tokens, ids } = transformer;
    const rows = active.length;
    const wanted = active.map((row) => Math.min(passesLeft(row), row.draft.cursor?.horizon ?? BURST));
    const passes = Math.min(longest, Math.max(...wanted));
    const cutPasses = Math.min(...active.map(({ draft }) => draft.cursor?.listedRun ?? 0));
    transformer.place(start, placeBurst(active, passes));
    for (const row of active) row.cached += Math.min(passes, passesLeft(row));

    for (let pass = 0; pass < passes; pass++) {
      const firstToken = start + pass * rows;
      await decode(firstToken);
      if (sampling.grammar) {
        stepAutomaton(gpu, { rows, vocabSize, table, cursors, masks, ids, firstId: pass > 0 ? 0 : undefined });
      }
      for (let firstRow = 0; firstRow < rows; firstRow += this.plan.headRows) {
        const count = Math.min(this.plan.headRows, rows - firstRow);
        const logits = this.head.project(from(transformer.output, firstRow), count, pass < cutPasses ? cut : undefined);
        const where = { firstRow, firstToken: firstToken + firstRow, firstId: firstRow };
        const buffers = { logits, keys, masks, seen, tokens, draws, ids };
        sample(gpu, { ...sampling, ...where, ...buffers, rows: count, vocabSize, masked: !!sampling.grammar });
      }
    }
    return { firstToken: start, passes };
  }

  /** Rows move up as others retire, so each arrangement starts from the CPU's account of them. */
  private uploadRowState(drafts: readonly Draft[], { grammar, repetitionPenalty = 1 }: Sampling): void {
    this.transformer.setIds(
      0,
      drafts.map(({ ids }) => ids[ids.length - 1]),
    );
    this.gpu.write(
      this.keys,
      Uint32Array.from(drafts, ({ request }) => request.key),
    );
    if (grammar) {
      const cursors = new Uint32Array(drafts.length * CURSOR_WORDS);
      drafts.forEach(({ cursor }, i) => cursors.set(cursor?.words() ?? [], i * CURSOR_WORDS));
      this.gpu.write(this.cursors, cursors);
    }
    if (repetitionPenalty !== 1) {
      const words = maskWords(this.vocabSize);
      const seen = new Uint32Array(drafts.length * words);
      for (const [i, { ids }] of drafts.entries()) {
        for (const id of ids) setBit(seen, i * words * 32 + this.transformer.images.tokenOf(id));
      }
      this.gpu.write(this.seen, seen);
    }
  }
}

function pathsOf(rows: readonly Row[]): { paths: Uint32Array; starts: number[] } {
  let end = 1;
  const starts = rows.map(({ lease }) => (end += lease.slots.length) - lease.slots.length);
  const paths = new Uint32Array(end).fill(SPARE_SLOT, 0, 1);
  rows.forEach(({ lease }, i) => paths.set(lease.slots, starts[i]));
  return { paths, starts };
}

function placeBurst(rows: readonly Row[], passes: number): { tokens: Token[]; paths: Uint32Array } {
  const { paths, starts } = pathsOf(rows);
  const left = rows.map(passesLeft);
  const inCommon = rows.map(({ lease: { prompt } }, i) => {
    const parting = prompt.findIndex((token, position) => token !== rows[i - 1]?.lease.prompt[position]);
    return parting < 0 ? prompt.length : parting;
  });
  const tokens = Array.from({ length: passes }, (_, pass) =>
    rows.map(({ lease, cached }, i): Token => {
      const [position, reach] = [cached + pass, pass < left[i - 1] ? inCommon[i] : 0];
      return pass < left[i] ? { position, slot: lease.slots[position], path: starts[i], reach } : FILLER;
    }),
  );
  return { tokens: tokens.flat(), paths };
}

function appendDraws(rows: readonly Row[], drawn: ArrayBuffer, passes: number): void {
  const [integers, floats] = [new Uint32Array(drawn), new Float32Array(drawn)];
  for (const [i, { draft }] of rows.entries()) {
    for (let pass = 0; pass < passes && draft.room > 0; pass++) {
      const at = (pass * rows.length + i) * DRAW_WORDS;
      if (!Number.isFinite(floats[at + 1] + floats[at + 2])) {
        throw new GpuError("The model's outputs are not finite numbers. If it was training, lower learning_rate.");
      }
      draft.append(integers[at], floats[at + 1], floats[at + 2]);
    }
    draft.appendForced();
  }
}
