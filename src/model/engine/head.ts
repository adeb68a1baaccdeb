/** The output head, a chunk of rows at a time, so that the whole matrix of logits never exists. */
import type { Gpu } from '../../gpu/device.ts';
import { moveColumns, type Columns } from '../../gpu/kernels/columns.ts';
import { maskWords, NO_MASK } from '../../gpu/kernels/distribution.ts';
import { logprobs } from '../../gpu/kernels/logprobs.ts';
import { matmul } from '../../gpu/kernels/matmul.ts';
import { gatherRows, scatterRows } from '../../gpu/kernels/rows.ts';
import { roundUpTo4, view, type DeviceBuffer, type View } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import { writeMask, type TokenSet } from './grammar.ts';
import { linearBackward, linearForward } from './linear.ts';
import { cutCapacity, type Plan } from './plan.ts';
import type { Weights } from './weights.ts';

interface HeadTarget {
  readonly id: number;
  /** The loss's gradients with respect to this target's log-probability and to the row's entropy. */
  readonly weight: number;
  readonly entropyWeight: number;
}

/** One row of the transformer's output, and the tokens whose probability is wanted there. */
export interface HeadQuery {
  readonly row: number;
  readonly allowed?: TokenSet;
  readonly targets: readonly HeadTarget[];
}

/** The few rows of the head that a grammar allows. Other logits are left as they were, and must be masked. */
export type Cut = Pick<Columns, 'columns' | 'ids' | 'narrow'> & { readonly weight: View };

export function isListed({ allowed }: Pick<HeadQuery, 'allowed'>): boolean {
  return allowed !== undefined && !allowed.bits;
}

const QUERY_WORDS = 3;
const TARGET_WORDS = 3;

export class Head {
  private readonly gpu: Gpu;
  private readonly logits: View;
  private readonly picked: View;
  private readonly pickedGradient: View;
  private readonly masks: DeviceBuffer;
  private readonly rowIds: DeviceBuffer;
  /** All zero: no row is queried twice. */
  private readonly noLinks: DeviceBuffer;
  private readonly queries: DeviceBuffer;
  private readonly cut: Cut;
  private targets: DeviceBuffer;
  private results: DeviceBuffer;

  constructor(
    private readonly allocator: Allocator,
    private readonly weights: Weights,
    private readonly plan: Plan,
    private readonly yieldTurn: () => Promise<void>,
  ) {
    const { architecture, head } = weights.layout;
    const matrix = (label: string, width: number): View => view(allocator.words(label, plan.headRows * width), width);
    this.gpu = allocator.gpu;
    this.logits = matrix('logits', head.weight.rows);
    this.picked = matrix('head input', architecture.width);
    this.pickedGradient = matrix('head input gradient', architecture.width);
    this.masks = allocator.words('head masks', plan.headRows * maskWords(architecture.vocabSize));
    const columns = cutCapacity(architecture.vocabSize);
    const weight = view(allocator.words('cut head', columns * architecture.width), architecture.width);
    this.cut = { columns, weight, ids: allocator.words('cut ids', columns), narrow: matrix('cut logits', columns) };
    this.rowIds = allocator.words('head rows', plan.rows);
    this.noLinks = allocator.words('head links', plan.rows);
    this.queries = allocator.words('head queries', plan.rows * QUERY_WORDS);
    this.targets = allocator.words('head targets', plan.rows * TARGET_WORDS);
    this.results = allocator.words('head results', plan.rows * 2);
  }

  /** Undefined if there are too many ids to gain by it. It lasts until the next call, or until the weights change. */
  cutTo(wanted: Iterable<number>): Cut | undefined {
    const { gpu, weights, cut } = this;
    const ids = new Set(wanted);
    if (ids.size > cut.columns) return undefined;
    for (let id = 0; ids.size < roundUpTo4(ids.size); id++) ids.add(id);
    gpu.write(cut.ids, Uint32Array.from(ids));
    for (const table of weights.shards(weights.layout.head.weight)) {
      gatherRows(gpu, {
        table,
        ids: cut.ids,
        firstId: 0,
        picked: cut.weight,
        rows: ids.size,
        width: cut.weight.stride,
      });
    }
    return { ...cut, columns: ids.size };
  }

  /** The logits of at most `headRows` rows. They last until the next call. */
  project(hidden: View, rows: number, cut?: Cut): View {
    const { gpu, weights, logits } = this;
    if (cut) {
      const { columns, weight, narrow } = cut;
      matmul(gpu, { layout: 'nt', rows, columns, depth: weight.stride, a: hidden, b: weight, c: narrow });
      moveColumns(gpu, { ...cut, rows, wide: logits }, 'wide');
    } else linearForward(gpu, weights, weights.layout.head, { rows, x: hidden }, { y: logits });
    return logits;
  }

  /**
   * Returns (log-probability, entropy) for each target, in order. Given `hiddenGradient`, it also adds the loss's
   * gradient to that, and to the head's own weights if they are trained.
   */
  async score(
    queries: readonly HeadQuery[],
    temperature: number,
    hidden: View,
    hiddenGradient?: View,
  ): Promise<Float32Array> {
    const { gpu, weights, logits, picked, pickedGradient, masks } = this;
    const { vocabSize, width } = weights.layout.architecture;
    const targetCount = this.upload(queries);
    const mayCut = queries.every(isListed) && !(hiddenGradient && weights.layout.head.weight.trained);
    const cut = mayCut ? this.cutTo(queries.flatMap(({ allowed }) => allowed?.listed ?? [])) : undefined;
    for (let first = 0; first < queries.length; first += this.plan.headRows) {
      const chunk = queries.slice(first, first + this.plan.headRows);
      const rows = chunk.length;
      const transfer = { ids: this.rowIds, firstId: first, rows, width };
      const whole = { firstRow: 0, rows: this.plan.rows };
      this.uploadMasks(chunk);
      gatherRows(gpu, { ...transfer, picked, table: { ...whole, view: hidden } });
      this.project(picked, rows, cut);
      const buffers = { masks, queries: this.queries, targets: this.targets, results: this.results };
      logprobs(gpu, { ...buffers, rows, vocabSize, temperature, logits, firstQuery: first }, !!hiddenGradient);
      if (hiddenGradient) {
        this.projectBackward(rows, cut);
        scatterRows(
          gpu,
          { ...transfer, picked: pickedGradient, table: { ...whole, view: hiddenGradient } },
          this.noLinks,
        );
      }
      await this.yieldTurn();
    }
    return new Float32Array(await gpu.read(this.results, 0, targetCount * 8));
  }

  /** For the tuner: the products of one chunk. */
  rehearse(rows: number, backward: boolean): void {
    const count = Math.min(rows, this.plan.headRows);
    this.project(this.picked, count);
    if (backward) this.projectBackward(count);
  }

  private projectBackward(rows: number, cut?: Cut): void {
    const { gpu, weights, logits, picked, pickedGradient } = this;
    if (cut) {
      const { columns: depth, weight, narrow } = cut;
      moveColumns(gpu, { ...cut, rows, wide: logits }, 'narrow');
      matmul(gpu, { layout: 'nn', rows, columns: weight.stride, depth, a: narrow, b: weight, c: pickedGradient });
    } else linearBackward(gpu, weights, weights.layout.head, { rows, x: picked }, { y: logits, x: pickedGradient });
  }

  private upload(queries: readonly HeadQuery[]): number {
    const words = maskWords(this.weights.layout.architecture.vocabSize);
    const targets = queries.flatMap((query) => query.targets);
    let end = 0;
    const records = queries.flatMap((query, i) => [
      end,
      (end += query.targets.length),
      query.allowed ? (i % this.plan.headRows) * words : NO_MASK,
    ]);
    const floats = Float32Array.from(targets.flatMap(({ weight, entropyWeight }) => [0, weight, entropyWeight]));
    const integers = new Uint32Array(floats.buffer);
    targets.forEach(({ id }, i) => (integers[i * TARGET_WORDS] = id));

    // A row that several sequences share has a target for each, so there may be more targets than rows.
    this.targets = this.allocator.atLeast(this.targets, integers.length);
    this.results = this.allocator.atLeast(this.results, targets.length * 2);
    this.gpu.write(this.targets, integers);
    this.gpu.write(this.queries, Uint32Array.from(records));
    this.gpu.write(
      this.rowIds,
      Uint32Array.from(queries, ({ row }) => row),
    );
    return targets.length;
  }

  private uploadMasks(chunk: readonly HeadQuery[]): void {
    if (!chunk.some(({ allowed }) => allowed)) return;
    const words = maskWords(this.weights.layout.architecture.vocabSize);
    const masks = new Uint32Array(chunk.length * words);
    chunk.forEach(({ allowed }, i) => allowed && writeMask(allowed, masks.subarray(i * words, (i + 1) * words)));
    this.gpu.write(this.masks, masks);
  }
}
