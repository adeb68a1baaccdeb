/**
 * The memory plan. WebGPU reports no free memory, so everything is sized from a budget before anything is allocated.
 * The plan changes how work is split, never what is computed.
 */
import { InputError } from '../../base/errors.ts';
import { sum } from '../../base/statistics.ts';
import { OutOfMemoryError, type Gpu } from '../../gpu/device.ts';
import { CURSOR_WORDS } from '../../gpu/kernels/automaton.ts';
import { maskWords } from '../../gpu/kernels/distribution.ts';
import { TOKEN_WORDS } from '../../gpu/kernels/placement.ts';
import { bytesPerElement, roundUpTo4 } from '../../gpu/view.ts';
import { DEVICE_BYTES } from '../../gpu/webgpu.ts';
import { activationWidths, layOutArena } from './activations.ts';
import { Allocator } from './allocator.ts';
import { DEFAULT_BUDGET_BYTES } from './budget.ts';
import { ropesOf, type WeightLayout } from './layout.ts';
import { BURST } from './scheduler.ts';
import { landingBytes } from './transfer.ts';

/** The most that will be asked of a policy. Only `sequenceLength` is a hard limit; more of the others takes more passes. */
export interface Workload {
  /** Prompt and completion together. */
  readonly sequenceLength: number;
  /** Rollouts wanted at once. */
  readonly rollouts: number;
  /** Tokens in one update. */
  readonly trainingTokens: number;
}

export interface Sizes {
  /** Tokens in one micro-batch, its shared prefix included. */
  readonly rows: number;
  /** Tokens in the KV pool. */
  readonly slots: number;
  /** Rollouts decoded at once. */
  readonly wave: number;
  /** Rows of logits that exist at once. */
  readonly headRows: number;
  /** Whether backward repeats each layer's forward pass instead of keeping its activations. */
  readonly recompute: boolean;
}

export interface Plan extends Sizes {
  readonly sequenceLength: number;
  readonly bytes: number;
  /** Of the smallest plan that could do the work. */
  readonly leastBytes: number;
}

export interface Limits {
  readonly budgetBytes: number;
  readonly maxBufferBytes: number;
  /** What the device can address, if that is less than the machine may have. */
  readonly addressableBytes?: number;
}

/** Beyond these, larger batches are no faster. */
const USEFUL = { rows: 4096, wave: 512, logits: 2 ** 24 };

const ENOUGH_ROWS = 512;

/** A matmul works on whole tiles, so a chunk of any other height wastes the rest of its last one. */
const TILE_ROWS = 64;

/** Token records for one micro-batch, or for two bursts. */
export function tokenCapacity({ rows, wave }: Sizes): number {
  return Math.max(rows, 2 * BURST * wave);
}

/** A path for each rollout of a wave, and one slot for rows that only fill a pass. */
export function pathCapacity({ wave, sequenceLength }: Pick<Plan, 'wave' | 'sequenceLength'>): number {
  return wave * sequenceLength + 1;
}

/** The most ids that the head is cut down to; see `Head.cutTo`. */
export function cutCapacity(vocabSize: number): number {
  return 4 * Math.min(256, Math.floor(vocabSize / 8));
}

/** With what loading them takes, and the device's own buffers. */
function weightBytes(layout: WeightLayout, banks: number): number {
  return (
    landingBytes(layout) +
    DEVICE_BYTES +
    sum(
      layout.matrices.map(
        ({ rows, columns, dtype, trained }) => rows * columns * bytesPerElement(dtype) * (trained ? banks : 1),
      ),
    )
  );
}

/** The bytes of everything but the weights, and of the largest buffer among them. */
function workingBytes(layout: WeightLayout, sequenceLength: number, sizes: Sizes): { total: number; largest: number } {
  const { rows, wave, headRows } = sizes;
  const { width, headWidth, vocabSize } = layout.architecture;
  const widths = activationWidths(layout);
  const words = maskWords(vocabSize);
  const buffers: [count: number, words: number][] = [
    ...[...Object.values(widths.layer), ...Object.values(widths.scratch), widths.residual].map(
      (size): [number, number] => [1, rows * size],
    ),
    ...layOutArena(layout, sizes).words.map((size): [number, number] => [1, size]),
    [1, headRows * layout.head.weight.rows],
    [2, headRows * width],
    [1, cutCapacity(vocabSize) * (width + headRows + 1)],
    [1, headRows * words],
    [2, wave * words],
    [1, wave * CURSOR_WORDS],
    [ropesOf(layout).size, sequenceLength * headWidth],
    // Records, ids, links, draws, and the head's queries and targets.
    [5, tokenCapacity(sizes) * TOKEN_WORDS],
    [1, pathCapacity({ wave, sequenceLength })],
  ];
  return {
    // Even an empty buffer takes a quad.
    total: 4 * sum(buffers.map(([count, size]) => count * Math.max(4, roundUpTo4(size)))),
    largest: 4 * Math.max(...buffers.map(([, size]) => size)),
  };
}

export function gibibytes(bytes: number): string {
  return `${Number((bytes / 2 ** 30).toPrecision(3))} GiB`;
}

function leastSizes(sequenceLength: number): Sizes {
  return { rows: sequenceLength, slots: sequenceLength, wave: 1, headRows: 1, recompute: true };
}

/** A plan's `leastBytes`, with no search. */
export function leastBytesOf(layout: WeightLayout, banks: number, sequenceLength: number): number {
  return weightBytes(layout, banks) + workingBytes(layout, sequenceLength, leastSizes(sequenceLength)).total;
}

/** `banks` is how many copies of each trained weight there are: value, gradient, moments and so on. */
export function planMemory(
  layout: WeightLayout,
  banks: number,
  workload: Workload,
  limits: Limits,
  overrides: Partial<Sizes> = {},
): Plan {
  const { sequenceLength } = workload;
  const weights = weightBytes(layout, banks);
  const cost = (sizes: Sizes): ReturnType<typeof workingBytes> => workingBytes(layout, sequenceLength, sizes);
  const fits = (sizes: Sizes, allowance: number): boolean => {
    const { total, largest } = cost(sizes);
    return total <= allowance && largest <= limits.maxBufferBytes;
  };

  const least = leastSizes(sequenceLength);
  const spare = Math.min(limits.budgetBytes, limits.addressableBytes ?? Infinity) - weights;
  if (!fits(least, spare)) throw refusal(layout, sequenceLength, weights, cost(least), limits);

  // Keeping activations is worth a third of a step's time, so long as it leaves some room for the rest.
  let sizes: Sizes = { ...least, recompute: !layout.learns || !fits({ ...least, recompute: false }, 0.8 * spare) };
  /** Raises one setting toward `wanted`, spending at most a share of what is left. */
  const grow = (share: number, start: number, wanted: number, sized: (value: number) => Partial<Sizes>): void => {
    const allowance = cost(sizes).total + share * (spare - cost(sizes).total);
    let [low, high] = [start, Math.max(start, wanted)];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (fits({ ...sizes, ...sized(middle) }, allowance)) low = middle;
      else high = middle - 1;
    }
    sizes = { ...sizes, ...sized(low) };
  };

  const wave = Math.min(workload.rollouts, USEFUL.wave);
  const rows = Math.max(Math.min(workload.trainingTokens, USEFUL.rows), wave);
  const usefulHeadRows = Math.min(rows, Math.ceil(USEFUL.logits / layout.head.weight.rows));
  grow(0.15, 1, usefulHeadRows, (headRows) => ({ headRows }));
  if (sizes.headRows > TILE_ROWS) sizes = { ...sizes, headRows: sizes.headRows - (sizes.headRows % TILE_ROWS) };
  grow(0.1, 1, wave, (count) => ({ wave: count, rows: Math.max(sequenceLength, count) }));
  // Decoding slows in proportion to a pool that is too small, and training loses little once it has some rows.
  const growRows = (wanted: number): void => grow(1, sizes.rows, wanted, (count) => ({ rows: count }));
  const growPool = (share: number): void =>
    grow(share, sizes.slots, sizes.wave * sequenceLength, (slots) => ({ slots }));
  growRows(Math.min(rows, ENOUGH_ROWS));
  growPool(0.97);
  growRows(rows);
  growPool(1);
  sizes = { ...sizes, ...overrides };
  return { ...sizes, sequenceLength, bytes: weights + cost(sizes).total, leastBytes: weights + cost(least).total };
}

function shorterAdvice({ learns }: WeightLayout): string {
  return learns ? 'shorten max_prompt_length or max_completion_length' : 'shorten the prompt or the completion';
}

function refusal(
  layout: WeightLayout,
  sequenceLength: number,
  weights: number,
  working: { total: number; largest: number },
  { budgetBytes, maxBufferBytes, addressableBytes = Infinity }: Limits,
): InputError {
  const shorter = shorterAdvice(layout);
  if (working.largest > maxBufferBytes) {
    return new InputError(
      `Sequences of ${sequenceLength} tokens need a GPU buffer of ${gibibytes(working.largest)}, and this adapter ` +
        `allows ${gibibytes(maxBufferBytes)}. Please ${shorter}.`,
    );
  }
  const [subject, held] = layout.learns ? ['run', 'weights and optimiser'] : ['model', 'weights'];
  const isPacked = layout.matrices.some(({ dtype }) => dtype === 'q4');
  const lora = layout.embedding.trained ? 'set use_peft: true, ' : isPacked ? '' : 'set load_in_4bit: true, ';
  const [memory, limit] =
    weights + working.total > addressableBytes
      ? ['memory', `on the CPU, WebAssembly has room for ${gibibytes(addressableBytes)}. Use a graphics card`]
      : ['GPU memory', `the budget is ${gibibytes(budgetBytes)}. Raise gpu_memory_gib if your GPU has more`];
  return new InputError(
    `This ${subject} needs at least ${gibibytes(weights + working.total)} of ${memory} (${gibibytes(weights)} for ${held}, ` +
      `${gibibytes(working.total)} for a sequence of ${sequenceLength} tokens), and ${limit}; ` +
      `otherwise ${lora}${shorter}, or pick a smaller model.`,
  );
}

export interface MemoryOptions {
  readonly workload: Workload;
  /** 2 GiB by default. Each time that an allocation fails, what the plan could do without is halved. */
  readonly budgetBytes?: number;
  /** Overrides the plan's choices, to repeat an earlier plan or to test one. */
  readonly sizes?: Partial<Sizes>;
  /** Called when an allocation has failed, with the plan that is tried next. */
  readonly onSmallerPlan?: (plan: Plan) => void;
}

/**
 * Allocates by a plan, and by smaller ones if the GPU turns out to have less memory than the budget.
 * Whatever a failed `build` allocated is freed.
 */
export async function withinMemory<Built>(
  gpu: Gpu,
  layout: WeightLayout,
  banks: number,
  options: MemoryOptions,
  build: (allocator: Allocator, plan: Plan) => Promise<Built>,
): Promise<Built> {
  const { maxBufferBytes, addressableBytes } = gpu;
  const planFor = (budgetBytes: number, sizes?: Partial<Sizes>): Plan =>
    planMemory(layout, banks, options.workload, { budgetBytes, maxBufferBytes, addressableBytes }, sizes);
  let plan = planFor(options.budgetBytes ?? DEFAULT_BUDGET_BYTES, options.sizes);
  for (;;) {
    const allocator = new Allocator(gpu);
    try {
      const built = await build(allocator, plan);
      await gpu.finish();
      return built;
    } catch (error) {
      allocator.freeAll();
      if (!(error instanceof OutOfMemoryError)) throw error;
      const { bytes, leastBytes } = plan;
      if (bytes <= leastBytes) {
        throw new InputError(
          `The GPU ran out of memory, even at the least that this ${layout.learns ? 'run' : 'model'} needs, ` +
            `${gibibytes(leastBytes)}. Close other programs that use it, ${shorterAdvice(layout)}, or pick a smaller model.`,
        );
      }
      const optional = (bytes - leastBytes) / 2;
      plan = planFor(leastBytes + (optional > 0.05 * leastBytes ? optional : 0));
      options.onSmallerPlan?.(plan);
    }
  }
}
