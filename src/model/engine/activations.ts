/**
 * Every per-token buffer, as tables of widths that both the memory plan and the allocation read.
 * Each is [rows, width] of f32, where `rows` is the plan's; the KV pool alone is [slots, width].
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
  /** What one layer's backward pass reads. Under recomputation all layers share one set. */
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

export function allocateActivations(
  allocator: Allocator,
  layout: WeightLayout,
  { rows, slots, recompute }: { rows: number; slots: number; recompute: boolean },
): Activations {
  const widths = activationWidths(layout);
  const matrix = (width: number, label: string, height = rows): View =>
    view(allocator.words(label, height * width), width);
  const eachLayer = <T>(make: () => T): T[] => layout.layers.map(make);
  const shared = recompute ? mapValues(widths.layer, matrix) : undefined;
  const embedded = matrix(widths.residual, 'embedded');
  return {
    residuals: [embedded, ...eachLayer(() => (layout.learns ? matrix(widths.residual, 'residual') : embedded))],
    layers: eachLayer(() => shared ?? mapValues(widths.layer, matrix)),
    pools: eachLayer(() => matrix(widths.pool, 'KV pool', slots)),
    poolGradients: eachLayer(() => matrix(widths.poolGradient, 'KV gradient')),
    scratch: mapValues(widths.scratch, matrix),
  };
}
