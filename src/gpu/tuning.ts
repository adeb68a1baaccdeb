/** Chooses each kind of matmul's variant by timing them on the user's adapter, and writes and reads such choices. */
import { InputError } from '../base/errors.ts';
import type { Gpu } from './device.ts';
import { matmul } from './kernels/matmul.ts';
import {
  KINDS,
  softwareChoices,
  type MatmulChoices,
  type MatmulKind,
  type MatmulVariant,
} from './kernels/matmul/choices.ts';
import { view } from './view.ts';

/** Where choices outlast a process or a page. */
export interface TuningCache {
  get(key: string): Promise<string | undefined>;
  set(key: string, choices: string): Promise<unknown>;
}

const KIND_NAMES = Object.keys(KINDS) as MatmulKind[];
/** Kinds that have not been reached by then keep their defaults. */
const MOST_MILLISECONDS = 3000;
/** Waiting for the GPU costs a millisecond or two, and a browser's clock may be no finer. */
const LEAST_SAMPLE_MILLISECONDS = 12;
const MOST_REPEATS = 4096;
const ROUNDS = 2;
/** A variant must beat the default by this much, so that noise decides nothing. */
const MARGIN = 0.95;

/** `one=split1x4 few=split8x4 ...`, for every kind. */
export function variantsText({ matmulChoices, tuning }: Pick<Gpu, 'matmulChoices' | 'tuning'>): string {
  return KIND_NAMES.map((kind) => `${kind}=${matmulChoices[kind] ?? KINDS[kind][tuning][0]}`).join(' ');
}

/** `unknown` has each part of the text that names no kind with one of its variants. */
export function parseVariants(text: string): { choices: MatmulChoices; unknown: string[] } {
  const pairs = KIND_NAMES.flatMap((kind) =>
    [...KINDS[kind].card, ...KINDS[kind].software].map(
      (variant) => [`${kind}=${variant}`, { [kind]: variant }] as const,
    ),
  );
  const known = new Map<string, MatmulChoices>(pairs);
  const parts = text.split(/[\s,]+/).filter(Boolean);
  return {
    choices: parts.reduce<MatmulChoices>((all, part) => ({ ...all, ...known.get(part) }), {}),
    unknown: parts.filter((part) => !known.has(part)),
  };
}

/** Takes `kernel_variants`. */
export function pinVariants(gpu: Gpu, pinned: string): void {
  if (pinned === 'auto') return;
  const { choices, unknown } = parseVariants(pinned === 'default' ? '' : pinned);
  if (unknown.length > 0) {
    throw new InputError(
      `kernel_variants: there is no ${unknown.join(' or ')}. Give auto, default, or pairs such as: ${variantsText(gpu)}`,
    );
  }
  gpu.matmulChoices = choices;
}

export async function timeVariants(gpu: Gpu, now = (): number => performance.now()): Promise<MatmulChoices> {
  const kinds = KIND_NAMES.filter((kind) => KINDS[kind][gpu.tuning].length > 1);
  const sizes = kinds
    .map((kind) => KINDS[kind].example)
    .flatMap(({ rows, depth, columns }) => [rows * depth, depth * columns, rows * columns]);
  const [a, b, c] = ['a', 'b', 'c'].map((name) => gpu.buffer(`tuning ${name}`, 4 * Math.max(...sizes)));
  const run = (kind: MatmulKind, variant: MatmulVariant, shape = KINDS[kind].example): void => {
    const { layout, rows, depth, columns } = shape;
    // Frozen weights are 16-bit, and adapters and gradients are not.
    const dtype = layout === 'tn' || kind === 'narrow' ? 'f32' : 'bf16';
    const [left, right] = [view(a, layout === 'tn' ? rows : depth), view(b, layout === 'nt' ? depth : columns, dtype)];
    matmul(gpu, { ...shape, a: left, b: right, c: view(c, columns) }, variant);
  };
  const elapsed = async (kind: MatmulKind, variant: MatmulVariant, repeats: number): Promise<number> => {
    const start = now();
    for (let i = 0; i < repeats; i++) run(kind, variant);
    await gpu.finish();
    return now() - start;
  };

  async function fastest(kind: MatmulKind): Promise<MatmulVariant> {
    const variants: readonly MatmulVariant[] = KINDS[kind][gpu.tuning];
    let repeats = 1;
    while (repeats < MOST_REPEATS && (await elapsed(kind, variants[0], repeats)) < LEAST_SAMPLE_MILLISECONDS)
      repeats *= 3;
    // The best of a few samples, since other programs can only add time.
    const best = variants.map(() => Infinity);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [i, variant] of variants.entries()) {
        best[i] = Math.min(best[i], (await elapsed(kind, variant, repeats)) * (i === 0 ? MARGIN : 1));
      }
    }
    return variants[best.indexOf(Math.min(...best))];
  }

  try {
    // Everything compiles at once.
    for (const kind of kinds) {
      const tiny = { ...KINDS[kind].example, rows: kind === 'one' ? 1 : 4, depth: 4, columns: 4 };
      for (const variant of KINDS[kind][gpu.tuning]) run(kind, variant, tiny);
    }
    await gpu.finish();
    const begun = now();
    const choices: Partial<Record<MatmulKind, MatmulVariant>> = {};
    for (const kind of kinds) if (now() - begun < MOST_MILLISECONDS) choices[kind] = await fastest(kind);
    return choices;
  } finally {
    for (const buffer of [a, b, c]) gpu.free(buffer);
  }
}

/** Times the variants once for each adapter and set of variants. A cache that fails only costs that time again. */
export async function tune(gpu: Gpu, cache: TuningCache): Promise<void> {
  // A software adapter would be slow to time, and what suits it is known.
  if (gpu.tuning === 'software') {
    gpu.matmulChoices = softwareChoices(gpu.adapter.name);
    return;
  }
  const offered = KIND_NAMES.map((kind) => KINDS[kind].card);
  const key = JSON.stringify([gpu.adapter.name, offered]);
  const cached = await cache.get(key).catch(() => undefined);
  // A driver that rejects one variant may still run the defaults.
  const choices = cached === undefined ? await timeVariants(gpu).catch(() => undefined) : parseVariants(cached).choices;
  gpu.matmulChoices = choices ?? {};
  if (cached === undefined && choices) await cache.set(key, variantsText(gpu)).catch(() => undefined);
}
