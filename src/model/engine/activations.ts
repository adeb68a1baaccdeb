/**
 * Every per-token buffer, as tables of widths that both the memory plan and the allocation read.
 * Each is [rows, width] of f32, where `rows` is the plan's; the sampler's KV pool alone is [slots, width].
 *
 * Sampling and training never overlap, so they share an *arena*. While sampling, its buffer i is layer i's KV pool. While
 * training, it holds what the layers keep for the backward pass. WebGPU forbids a dispatch to write a buffer that it also
 * reads, so a layer's k-th matrix goes in buffer i + k, where it meets no other of that layer's, nor the layer's input.
 */
import { from, roundUpTo4, view, type View } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import type { LinearName, WeightLayout } from './layout.ts';

export function activationWidths({ architecture, layers, learns }: WeightLayout): ActivationWidths {
  const { width, heads, kvHeads, headWidth, qkNorm } = architecture;
  const mlp = roundUpTo4(architecture.mlpWidth);
  const queries = heads * headWidth;
  const pool = 2 * kvHeads * headWidth;
  const low = (name: LinearName): number => Math.max(...layers.map((layer) => layer[name].lora?.a.rows ?? 0));
  const gradient = (size: number): number => (learns ? size : 0);
  return {
    pool,
    poolGradient: gradient(pool),
    residual: width,
    layer: {
      attentionInput: width,
      attentionRms: 4,
      // Without QK-norm, backward does not need the projection, and `projected` in the scratch serves.
      unnormed: qkNorm ? queries + pool : 0,
      queryRms: qkNorm ? roundUpTo4(heads) : 0,
      keyRms: qkNorm ? roundUpTo4(kvHeads) : 0,
      queries,
      mixed: queries,
      statistics: roundUpTo4(2 * heads),
      middle: width,
      mlpInput: width,
      mlpRms: 4,
      gateUp: 2 * mlp,
      hidden: mlp,
      qkvLow: low('qkv'),
      outputLow: low('output'),
      gateUpLow: low('gateUp'),
      downLow: low('down'),
    },
    scratch: {
      projected: queries + pool,
      final: width,
      finalRms: 4,
      residualGradient: gradient(width),
      middleGradient: gradient(width),
      hiddenGradient: gradient(mlp),
      mixedGradient: gradient(queries),
      queryGradient: gradient(queries),
      lowGradient: gradient(Math.max(low('qkv'), low('output'), low('gateUp'), low('down'))),
    },
  };
}

type LayerBuffer =
  | `${'attention' | 'mlp'}${'Input' | 'Rms'}`
  | `${'query' | 'key'}Rms`
  | `${LinearName}Low`
  | ('unnormed' | 'queries' | 'mixed' | 'statistics' | 'middle' | 'gateUp' | 'hidden');
type ScratchBuffer =
  'projected' | 'final' | 'finalRms' | `${'residual' | 'middle' | 'hidden' | 'mixed' | 'query' | 'low'}Gradient`;

export interface ActivationWidths {
  /** Keys and values of one layer. */
  readonly pool: number;
  readonly poolGradient: number;
  /** Kept between every two layers. With no backward pass, each layer writes over its input. */
  readonly residual: number;
  /** What one layer's backward pass reads. In sampling, and under recomputation, all layers share one set. */
  readonly layer: Readonly<Record<LayerBuffer, number>>;
  /** One set for the whole model. */
  readonly scratch: Readonly<Record<ScratchBuffer, number>>;
}

export type LayerViews = Readonly<Record<LayerBuffer, View>>;
export type ScratchViews = Readonly<Record<ScratchBuffer, View>>;

export interface Activations {
  /** One more than there are layers. */
  readonly residuals: readonly View[];
  readonly layers: readonly LayerViews[];
  readonly pools: readonly View[];
  readonly poolGradients: readonly View[];
  readonly scratch: ScratchViews;
}

function mapValues<Key extends string, From, To>(
  record: Readonly<Record<Key, From>>,
  change: (value: From, key: string) => To,
): Record<Key, To> {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, change(value, key)]);
  return Object.fromEntries(entries) as Record<Key, To>;
}

/** The same views, starting at a row. */
export function fromRow<Key extends string>(
  views: Readonly<Record<Key, View>>,
  row: number,
): Readonly<Record<Key, View>> {
  return row === 0 ? views : mapValues(views, (matrix) => from(matrix, row));
}

export interface ActivationSizes {
  readonly rows: number;
  readonly slots: number;
  readonly recompute: boolean;
}

type Kept = LayerBuffer | 'residual' | 'pool' | 'poolGradient';

export interface Arena {
  /** Of each buffer. */
  readonly words: readonly number[];
  /** For each layer, where training keeps its matrices. It uses the shared ones for the rest. */
  readonly places: readonly Partial<Record<Kept, { buffer: number; offset: number; width: number }>>[];
}

export function layOutArena(layout: WeightLayout, { rows, slots, recompute }: ActivationSizes): Arena {
  const { residual, pool, poolGradient, layer } = activationWidths(layout);
  const always = { residual: layout.learns ? residual : 0, pool, poolGradient };
  const kept = (index: number): [string, number][] =>
    Object.entries({ ...always, ...(!recompute && index > 0 && layer) }).filter(([, width]) => width > 0);
  const layers = layout.layers.length;
  const ends = new Array<number>(Math.max(layers, kept(layers - 1).length + 1)).fill(0);
  const places = layout.layers.map((_, index) =>
    Object.fromEntries(
      kept(index).map(([name, width], k) => {
        const buffer = (index + k) % ends.length;
        return [name, { buffer, offset: (ends[buffer] += rows * width) - rows * width, width }];
      }),
    ),
  );
  return { places, words: ends.map((end, buffer) => Math.max(end, buffer < layers ? slots * pool : 0)) };
}

export function allocateActivations(
  allocator: Allocator,
  layout: WeightLayout,
  sizes: ActivationSizes,
): Readonly<Record<'sampling' | 'training', Activations>> {
  const widths = activationWidths(layout);
  const matrix = (width: number, label: string): View => view(allocator.words(label, sizes.rows * width), width);
  const [shared, scratch] = [mapValues(widths.layer, matrix), mapValues(widths.scratch, matrix)];
  const embedded = matrix(widths.residual, 'embedded');
  const { words, places } = layOutArena(layout, sizes);
  const arena = words.map((count) => allocator.words('KV pool and activations', count));
  const inArena = (name: Kept, index: number): View | undefined => {
    const place = places[index][name];
    return place && { ...view(arena[place.buffer], place.width), offset: place.offset };
  };
  const eachLayer = <T>(make: (index: number) => T): T[] => layout.layers.map((_, index) => make(index));
  return {
    sampling: {
      residuals: [embedded, ...eachLayer(() => embedded)],
      layers: eachLayer(() => shared),
      pools: eachLayer((index) => view(arena[index], widths.pool)),
      poolGradients: [],
      scratch,
    },
    training: {
      residuals: [embedded, ...eachLayer((index) => inArena('residual', index) ?? embedded)],
      layers: eachLayer((index) => mapValues(shared, (own, name) => inArena(name as Kept, index) ?? own)),
      pools: eachLayer((index) => inArena('pool', index)!),
      poolGradients: layout.learns ? eachLayer((index) => inArena('poolGradient', index)!) : [],
      scratch,
    },
  };
}
