/**
 * Every per-token buffer, as tables of widths that both the memory plan and the allocation read.
 * Each is [rows, width] of f32, where `rows` is the plan's; the sampler's KV pool alone is [slots, width].
 *
 * Sampling and training never overlap, so they share an *arena*. While sampling, its buffer i is layer i's KV pool. While
 * training, it holds what the layers keep for the backward pass. WebGPU forbids a dispatch to write a buffer that it also
 * reads, so a layer's k-th matrix goes in buffer i + k, where it meets no other of that layer's, nor the layer's input.
 */
import { from, roundUpTo4, view, type View } from '../../gpu/view.ts';
import { LINEAR_NAMES, type LinearName } from '../types.ts';
import type { Allocator } from './allocator.ts';
import type { Layer, WeightLayout } from './layout.ts';

/** For one layer or, by default, wide enough for any. */
export function activationWidths(layout: WeightLayout, layers: readonly Layer[] = layout.layers): ActivationWidths {
  const { width, heads, kvHeads, headWidth, scales } = layout.architecture;
  const mlp = roundUpTo4(layout.architecture.mlpWidth);
  const widest = (size: (layer: Layer) => number): number => Math.max(...layers.map(size));
  const attending = (size: number): number => widest(({ filters }) => (filters ? 0 : size));
  const withHeadNorms = (size: number): number => widest(({ headNorms }) => (headNorms ? size : 0));
  const withPostNorms = (size: number): number => widest(({ postNorms }) => (postNorms ? size : 0));
  const low = (name: LinearName): number => widest((layer) => layer[name].lora?.a.rows ?? 0);
  const gradient = (size: number): number => (layout.learns ? size : 0);
  const queries = attending(heads * headWidth);
  const mixed = widest(({ output }) => output.weight.columns);
  const pool = widest(({ filters }) => (filters ? width : 2 * kvHeads * headWidth));
  return {
    pool,
    poolGradient: gradient(pool),
    residual: width,
    layer: {
      mixerInput: width,
      mixerRms: 4,
      projection: widest(({ qkv, headNorms, filters }) => (headNorms || filters ? qkv.weight.rows : 0)),
      queryRms: withHeadNorms(roundUpTo4(heads)),
      keyRms: withHeadNorms(roundUpTo4(kvHeads)),
      queries,
      mixed,
      statistics: attending(roundUpTo4(2 * heads)),
      middle: width,
      mlpInput: width,
      mlpRms: 4,
      gateUp: 2 * mlp,
      hidden: mlp,
      qkvLow: low('qkv'),
      outputLow: low('output'),
      gateUpLow: low('gateUp'),
      downLow: low('down'),
      outputBranch: withPostNorms(width),
      outputRms: withPostNorms(4),
      downBranch: withPostNorms(width),
      downRms: withPostNorms(4),
    },
    scratch: {
      projected: widest(({ qkv }) => qkv.weight.rows),
      final: width,
      finalRms: 4,
      residualGradient: gradient(width),
      middleGradient: gradient(width),
      branchGradient: gradient(scales?.residual ? width : withPostNorms(width)),
      hiddenGradient: gradient(mlp),
      mixedGradient: gradient(mixed),
      queryGradient: gradient(queries),
      lowGradient: gradient(Math.max(...LINEAR_NAMES.map(low))),
    },
  };
}

type LayerBuffer =
  | `${'mixer' | 'mlp'}${'Input' | 'Rms'}`
  | `${'query' | 'key'}Rms`
  | `${'output' | 'down'}${'Branch' | 'Rms'}`
  | `${LinearName}Low`
  | ('projection' | 'queries' | 'mixed' | 'statistics' | 'middle' | 'gateUp' | 'hidden');
type ScratchBuffer =
  | 'projected'
  | 'final'
  | 'finalRms'
  | `${'residual' | 'middle' | 'branch' | 'hidden' | 'mixed' | 'query' | 'low'}Gradient`;

export interface ActivationWidths {
  /** What one layer keeps of a token for later ones: its key and value, or a convolution's input. */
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

/** A plan is found by trying many sizes. */
const knownWidths = new WeakMap<WeightLayout, ActivationWidths[]>();

function widthsByLayer(layout: WeightLayout): ActivationWidths[] {
  if (!knownWidths.has(layout))
    knownWidths.set(
      layout,
      layout.layers.map((layer) => activationWidths(layout, [layer])),
    );
  return knownWidths.get(layout)!;
}

export function layOutArena(layout: WeightLayout, { rows, slots, recompute }: ActivationSizes): Arena {
  const widths = widthsByLayer(layout);
  const kept = widths.map(({ residual, pool, poolGradient, layer }, index) => {
    const always = { residual: layout.learns ? residual : 0, pool, poolGradient };
    return Object.entries({ ...always, ...(!recompute && index > 0 && layer) }).filter(([, width]) => width > 0);
  });
  const ends = new Array<number>(Math.max(widths.length, ...kept.map(({ length }) => length + 1))).fill(0);
  const places = kept.map((own, index) =>
    Object.fromEntries(
      own.map(([name, width], k) => {
        const buffer = (index + k) % ends.length;
        return [name, { buffer, offset: (ends[buffer] += rows * width) - rows * width, width }];
      }),
    ),
  );
  return { places, words: ends.map((end, buffer) => Math.max(end, slots * (widths.at(buffer)?.pool ?? 0))) };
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
      pools: eachLayer((index) => view(arena[index], widthsByLayer(layout)[index].pool)),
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
