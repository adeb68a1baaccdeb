/**
 * Batched decoding. Rollouts run in *waves* as large as the KV pool allows; a wave runs its prompts once, as a prefix
 * tree, and then decodes in *bursts*. Within a burst, drawn tokens never leave the GPU. Between bursts the CPU reads
 * them, retires finished rollouts, and appends in bulk whatever the grammar forces next. A burst is cut short where
 * every rollout is sure to have reached such a stretch.
 */
import { GpuError, type Gpu } from '../../gpu/device.ts';
import { CURSOR_WORDS, stepAutomaton } from '../../gpu/kernels/automaton.ts';
import { maskWords, setBit } from '../../gpu/kernels/distribution.ts';
import { RECORD_WORDS } from '../../gpu/kernels/placement.ts';
import { sample, type SamplingSettings } from '../../gpu/kernels/sample.ts';
import { from, type DeviceBuffer } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import { Draft, type Completion, type CompletionRules, type RolloutRequest } from './draft.ts';
import type { Head } from './head.ts';
import { KvPages, PAGE_SLOTS, pagesFor } from './kv-pages.ts';
import { BURST, type Plan } from './plan.ts';
import type { Transformer } from './transformer.ts';

export type Sampling = SamplingSettings & CompletionRules;

/** A wave is admitted as if its rollouts were about this long. Should the pool run out, the last ones wait for the next. */
const EXPECTED_TOKENS = 96;
const DRAW_WORDS = 3;

/** Told of a rollout's new tokens, forced ones included. While one listens, a burst is one token long. */
export type OnTokens = (rollout: number, ids: readonly number[]) => void;

interface ActiveRollout {
  readonly draft: Draft;
  /** Its number in the wave. */
  readonly index: number;
  /** How many of its tokens are in the pool. */
  cached: number;
}

export class Sampler {
  private readonly gpu: Gpu;
  private readonly keys: DeviceBuffer;
  private readonly masks: DeviceBuffer;
  private readonly seen: DeviceBuffer;
  private readonly cursors: DeviceBuffer;
  private readonly draws: DeviceBuffer;
  private table: DeviceBuffer;
  private tableData?: Uint32Array;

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
    this.draws = allocator.words('draws', plan.wave * BURST * DRAW_WORDS);
    this.table = allocator.words('grammar', 0);
  }

  async run(
    requests: readonly RolloutRequest[],
    sampling: Sampling,
    onProgress?: (done: number, total: number) => void,
    onTokens?: OnTokens,
  ): Promise<Completion[]> {
    const { maxTokens, grammar } = sampling;
    for (const { promptIds } of requests) {
      if (promptIds.length > 0 && promptIds.length + maxTokens <= this.plan.sequenceLength) continue;
      throw new RangeError(`A prompt of ${promptIds.length} tokens and ${maxTokens} more do not fit the plan`);
    }
    if (grammar && grammar.table !== this.tableData) {
      this.table = this.allocator.atLeast(this.table, grammar.table.length);
      this.gpu.write(this.table, (this.tableData = grammar.table));
    }
    const drafts = this.transformer.images.place(requests).map((request) => new Draft(request, sampling));
    const total = drafts.length * maxTokens;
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
    for (;;) {
      const waiting = drafts.filter(({ room }) => room > 0);
      if (waiting.length === 0) return drafts.map((draft) => draft.completion());
      await this.runWave(this.admit(waiting), sampling, onTokens ? 1 : BURST, report);
    }
  }

  /** As many as are likely to fit. The first always has room to finish, so every wave makes progress. */
  private admit(waiting: readonly Draft[]): Draft[] {
    const slotsFor = ({ ids, request }: Draft, more: number): number =>
      PAGE_SLOTS * pagesFor(ids.length - request.promptIds.length + more + BURST);
    let slots = 0;
    let previous: readonly number[] = [];
    const wave: Draft[] = [];
    for (const draft of waiting.slice(0, this.plan.wave)) {
      const prefix = prefixOf(draft);
      const shared = prefix.findIndex((id, i) => id !== previous[i]);
      slots += shared < 0 ? 0 : prefix.length - shared;
      slots += slotsFor(draft, wave.length === 0 ? draft.room : Math.min(draft.room, EXPECTED_TOKENS));
      if (wave.length > 0 && slots > this.plan.slots) break;
      wave.push(draft);
      previous = prefix;
    }
    return wave;
  }

  private async runWave(
    drafts: readonly Draft[],
    sampling: Sampling,
    longestBurst: number,
    report: () => void,
  ): Promise<void> {
    const pages = new KvPages(drafts.map(prefixOf), this.plan.slots);
    this.transformer.setSpans(0, pages.spans);
    await this.prefill(pages.prefixes.ids, pages.prefixes.tokens);
    let rows: ActiveRollout[] = drafts.map((draft, index) => ({
      draft,
      index,
      cached: draft.request.promptIds.length - 1,
    }));
    while (rows.length > 0) {
      const steps = Math.min(
        longestBurst,
        Math.max(...rows.map(({ draft }) => Math.min(draft.room, draft.cursor?.horizon ?? BURST))),
      );
      for (let i = 0; i < rows.length; i++) {
        while (i < rows.length && !pages.reserve(rows[i].index, rows[i].draft.ids.length - 1 + steps)) {
          if (rows.length === 1) throw new Error('The KV pool cannot hold one rollout');
          pages.release(rows[rows.length - 1].index);
          rows.pop();
        }
      }
      this.transformer.setSpans(0, pages.spans);
      await this.catchUp(rows, pages);
      await this.burst(rows, pages, steps, sampling);
      for (const { draft, index } of rows) if (draft.room === 0) pages.release(index);
      rows = rows.filter(({ draft }) => draft.room > 0);
      report();
    }
  }

  /** Fills the pool for known tokens, of which ancestors come first. */
  private async prefill(ids: readonly number[], records: readonly number[]): Promise<void> {
    for (let first = 0; first < ids.length; first += this.plan.rows) {
      const end = Math.min(first + this.plan.rows, ids.length);
      this.transformer.setTokens(0, ids.slice(first, end), records.slice(first * RECORD_WORDS, end * RECORD_WORDS));
      await this.transformer.forward({ firstRow: 0, firstToken: 0, rows: end - first });
    }
  }

  /** Runs every row's known tokens but its last, which starts the next burst. */
  private async catchUp(rows: readonly ActiveRollout[], pages: KvPages): Promise<void> {
    const ids: number[] = [];
    const records: number[] = [];
    for (const row of rows) {
      for (; row.cached < row.draft.ids.length - 1; row.cached++) {
        ids.push(row.draft.ids[row.cached]);
        records.push(...pages.record(row.index, row.cached));
      }
    }
    await this.prefill(ids, records);
  }

  private async burst(
    active: readonly ActiveRollout[],
    pages: KvPages,
    steps: number,
    sampling: Sampling,
  ): Promise<void> {
    const { gpu, transformer, vocabSize, keys, masks, seen, cursors, draws, table } = this;
    const { tokens, ids } = transformer;
    const rows = active.length;
    const records = Array.from({ length: steps }, (_, step) =>
      active.flatMap(({ index, cached }) => pages.record(index, cached + step)),
    );
    transformer.setTokens(
      0,
      active.map(({ draft, cached }) => draft.ids[cached]),
      records.flat(),
    );
    this.uploadRowState(
      active.map(({ draft }) => draft),
      sampling,
    );

    for (let step = 0; step < steps; step++) {
      const firstToken = step * rows;
      await transformer.forward({ firstRow: 0, firstToken, rows });
      if (sampling.grammar) {
        stepAutomaton(gpu, { rows, vocabSize, table, cursors, masks, ids, firstId: step > 0 ? firstToken : undefined });
      }
      for (let firstRow = 0; firstRow < rows; firstRow += this.plan.headRows) {
        const count = Math.min(this.plan.headRows, rows - firstRow);
        const logits = this.head.project(from(transformer.output, firstRow), count);
        const where = { firstRow, firstToken: firstToken + firstRow, firstId: firstToken + rows + firstRow };
        const buffers = { logits, keys, masks, seen, tokens, draws, ids };
        sample(gpu, { ...sampling, ...where, ...buffers, rows: count, vocabSize, masked: !!sampling.grammar });
      }
    }

    const drawn = await gpu.read(draws, 0, steps * rows * DRAW_WORDS * 4);
    const [integers, floats] = [new Uint32Array(drawn), new Float32Array(drawn)];
    for (const [i, row] of active.entries()) {
      for (let step = 0; step < steps && row.draft.room > 0; step++) {
        const at = (step * rows + i) * DRAW_WORDS;
        if (!Number.isFinite(floats[at + 1] + floats[at + 2])) {
          throw new GpuError("The model's outputs are not finite numbers. If it was training, lower learning_rate.");
        }
        row.draft.append(integers[at], floats[at + 1], floats[at + 2]);
        row.cached++;
      }
      row.draft.appendForced();
    }
  }

  /** Rows move up as others retire, so each burst starts from the CPU's account of them. */
  private uploadRowState(drafts: readonly Draft[], { grammar, repetitionPenalty = 1 }: Sampling): void {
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

/** The last prompt token is each rollout's own first input, so that its logits are where the burst expects them. */
function prefixOf({ request }: Draft): number[] {
  return request.promptIds.slice(0, -1);
}
