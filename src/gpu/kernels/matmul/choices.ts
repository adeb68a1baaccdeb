/** The variants of matmul, the *kinds* of product that want different ones, and which variants may serve each kind. */
import type { Feature } from '../../kernel.ts';
import type { Launch, Transposition, Variant } from './blocks.ts';
import { inRegisters } from './registers.ts';
import { splitting } from './split.ts';
import { staged } from './staged.ts';
import { tiled } from './tiled.ts';

const PREFETCHING = { spread: 'columns', threads: 8, columnBlocks: 4, prefetches: true } as const;
const FEWEST_GROUPS = 6;

/** A short row in 1 x 16 tiles is too few workgroups to share evenly among cores, so it gets 1 x 12. */
const prefetchingOneRow: Variant = (...product) => {
  const launch = (columnBlocks: number): Launch =>
    inRegisters({ ...PREFETCHING, rowBlocks: 1, oneRow: true, fused: true, columnBlocks })(...product);
  const wide = launch(4);
  return wide.groups < FEWEST_GROUPS ? launch(3) : wide;
};

/** Named for the outputs of a workgroup, a team or a thread. Users pin them by these names. */
export const VARIANTS = {
  tile32x32: tiled({ rowBlocks: 1, columnBlocks: 1, down: 8, across: 8 }),
  tile64x64: tiled({ rowBlocks: 2, columnBlocks: 1, down: 8, across: 16 }),
  tile128x64: tiled({ rowBlocks: 2, columnBlocks: 2, down: 16, across: 8 }),
  half64x64: tiled({ rowBlocks: 2, columnBlocks: 1, down: 8, across: 16, half: true }),
  staged8x32: staged({ rowBlocks: 2, teams: 8 }),
  staged16x16: staged({ rowBlocks: 4, teams: 4 }),
  staged16x32: staged({ rowBlocks: 4, teams: 8 }),
  staged16x64: staged({ rowBlocks: 4, teams: 16 }),
  subgroup8x32: staged({ rowBlocks: 2, teams: 8, shuffles: true }),
  subgroup16x32: staged({ rowBlocks: 4, teams: 8, shuffles: true }),
  split1x4: splitting({ rowBlocks: 1, oneRow: true, lanes: 16 }),
  split4x4: splitting({ rowBlocks: 1, lanes: 16 }),
  split8x4: splitting({ rowBlocks: 2, lanes: 16 }),
  wideSplit1x4: splitting({ rowBlocks: 1, oneRow: true, lanes: 64 }),
  wideSplit8x4: splitting({ rowBlocks: 2, lanes: 64 }),
  rows4x16: inRegisters({ spread: 'rows', threads: 8, rowBlocks: 1, columnBlocks: 4 }),
  rows8x16: inRegisters({ spread: 'rows', threads: 8, rowBlocks: 2, columnBlocks: 4 }),
  rows16x16: inRegisters({ spread: 'rows', threads: 4, rowBlocks: 4, columnBlocks: 4 }),
  columns1x8: inRegisters({ spread: 'columns', threads: 8, rowBlocks: 1, oneRow: true, columnBlocks: 2 }),
  columns1x16: inRegisters({ spread: 'columns', threads: 8, rowBlocks: 1, oneRow: true, columnBlocks: 4 }),
  columns8x16: inRegisters({ spread: 'columns', threads: 8, rowBlocks: 2, columnBlocks: 4 }),
  columns16x4: inRegisters({ spread: 'columns', threads: 8, rowBlocks: 4, columnBlocks: 1 }),
  fused8x16: inRegisters({ spread: 'rows', threads: 8, rowBlocks: 2, columnBlocks: 4, fused: true }),
  prefetch1x16: prefetchingOneRow,
  prefetch8x16: inRegisters({ ...PREFETCHING, rowBlocks: 2 }),
} satisfies Record<string, Variant>;

export type MatmulVariant = keyof typeof VARIANTS;

const FEATURES: Partial<Record<MatmulVariant, Feature>> = {
  half64x64: 'shader-f16',
  subgroup8x32: 'subgroups',
  subgroup16x32: 'subgroups',
};

export function featureOf(variant: MatmulVariant): Feature | undefined {
  return FEATURES[variant];
}

export interface Shape {
  readonly layout: Transposition;
  readonly rows: number;
  readonly columns: number;
  readonly depth: number;
}

/** A product that was asked for in a rehearsal, and can be run with any variant of its kind. */
export interface Rehearsed extends Shape {
  /** Its weight's type, and what it does besides. */
  readonly traits: string;
  run(variant: MatmulVariant): void;
}

/** The first of each tuning's variants is its default. `inexact` ones run only where they are pinned. */
interface Kind extends Readonly<Record<Tuning, readonly MatmulVariant[]>> {
  readonly layout: Transposition;
  readonly inexact?: readonly MatmulVariant[];
}

const LARGE_IN_REGISTERS = ['rows8x16', 'rows16x16', 'fused8x16'] as const;
const LARGE = { card: ['tile64x64', 'tile128x64'], software: LARGE_IN_REGISTERS } as const;
const NARROW = { card: ['staged16x16', 'split4x4', 'split8x4', 'wideSplit8x4'], software: ['rows4x16'] } as const;

export const KINDS = {
  one: {
    layout: 'nt',
    card: ['split1x4', 'wideSplit1x4'],
    software: ['columns1x16', 'columns1x8', 'prefetch1x16'],
  },
  few: {
    layout: 'nt',
    card: ['staged8x32', 'subgroup8x32', 'staged16x32', 'split8x4', 'split4x4'],
    software: ['columns8x16', 'prefetch8x16'],
  },
  /** Up to 48 rows, or up to 128 of a tiny model. */
  several: {
    layout: 'nt',
    card: ['staged16x32', 'subgroup16x32', 'staged8x32', 'split8x4', 'tile32x32'],
    software: ['rows4x16'],
  },
  some: {
    layout: 'nt',
    card: ['staged16x32', 'subgroup16x32', 'staged16x64', 'split8x4', 'tile32x32', 'tile64x64'],
    software: LARGE_IN_REGISTERS,
  },
  /** As many rows into the head, where even large tiles fill a card. */
  wide: {
    layout: 'nt',
    card: ['tile64x64', 'tile32x32'],
    software: LARGE_IN_REGISTERS,
  },
  /** Only a forward pass can be in f16, whose range a gradient falls below. */
  many: { layout: 'nt', ...LARGE, inexact: ['half64x64'] },
  backward: { layout: 'nn', ...LARGE },
  /** Many rows of a tiny model, where a software adapter would spend longer compiling a large tile than it saved. */
  small: { layout: 'nt', card: ['tile64x64', 'tile32x32'], software: ['rows4x16'] },
  /** Into an adapter's middle. */
  narrow: { layout: 'nn', ...NARROW },
  /** From the logits back to the head's input. */
  deep: {
    layout: 'nn',
    card: ['tile32x32', 'staged16x64', 'split8x4', 'tile64x64'],
    software: LARGE_IN_REGISTERS,
  },
  weightGradient: { layout: 'tn', ...LARGE },
  adapterGradient: { layout: 'tn', ...NARROW },
  /** The same, where the rank is the number of rows. */
  flatGradient: { layout: 'tn', card: NARROW.card, software: ['columns16x4'] },
} as const satisfies Record<string, Kind>;

/** Which family of kernel variants runs. Either gives the same results on any adapter, up to rounding. */
export type Tuning = 'card' | 'software';
export type MatmulKind = keyof typeof KINDS;
export type MatmulChoices = Readonly<Partial<Record<MatmulKind, MatmulVariant>>>;

export const KIND_NAMES = Object.keys(KINDS) as MatmulKind[];

/** All that may be pinned, or those that the checks of one tuning cover. */
export function variantsOf(kind: MatmulKind, tuning?: Tuning): MatmulVariant[] {
  const { card, inexact = [], software }: Kind = KINDS[kind];
  return [...(tuning === 'software' ? [] : [...card, ...inexact]), ...(tuning === 'card' ? [] : software)];
}

const LAVAPIPE_CHOICES: MatmulChoices = {
  one: 'prefetch1x16',
  few: 'prefetch8x16',
  some: 'fused8x16',
  wide: 'fused8x16',
  many: 'fused8x16',
  backward: 'fused8x16',
  deep: 'fused8x16',
};

/** Its vectors are half as wide as lavapipe's, and prefetching slows it down. */
const SWIFTSHADER_CHOICES: MatmulChoices = {
  one: 'columns1x8',
  some: 'rows16x16',
  wide: 'rows16x16',
  many: 'rows16x16',
  backward: 'rows16x16',
  deep: 'rows16x16',
};

/** What was fastest on a software adapter of this name. */
export function softwareChoices(adapter: string): MatmulChoices {
  if (/swiftshader/i.test(adapter)) return SWIFTSHADER_CHOICES;
  return /llvmpipe|lavapipe/i.test(adapter) ? LAVAPIPE_CHOICES : {};
}

const WIDEST_NARROW = 64;
const NARROWEST_WIDE = 8192;
const LARGEST_SMALL_WEIGHT = 2 ** 17;

export function kindOf({ layout, rows, columns, depth }: Shape): MatmulKind {
  if (layout === 'tn') {
    if (columns <= WIDEST_NARROW) return 'adapterGradient';
    return rows <= WIDEST_NARROW ? 'flatGradient' : 'weightGradient';
  }
  if (rows <= 16) return rows === 1 ? 'one' : 'few';
  if (columns <= WIDEST_NARROW) return 'narrow';
  const isSmall = depth * columns <= LARGEST_SMALL_WEIGHT;
  if (!isSmall && layout === 'nn' && depth >= 8 * columns) return 'deep';
  if (rows <= (isSmall ? 128 : 48)) return 'several';
  if (rows <= 128) return columns >= NARROWEST_WIDE ? 'wide' : 'some';
  if (isSmall) return 'small';
  return layout === 'nt' ? 'many' : 'backward';
}
