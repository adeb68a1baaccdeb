/** A device's choice of matmul variants as text, as `kernel_variants` and a checkpoint have it. */
import { InputError } from '../base/errors.ts';
import type { Gpu } from './device.ts';
import { featureOf, KIND_NAMES, KINDS, variantsOf } from './kernels/matmul/choices.ts';
import type { MatmulChoices, MatmulKind, MatmulVariant } from './kernels/matmul/choices.ts';

/** `one=split1x4 few=split8x4 ...`, for every kind. */
export function variantsText({ matmulChoices, tuning }: Pick<Gpu, 'matmulChoices' | 'tuning'>): string {
  return KIND_NAMES.map((kind) => `${kind}=${matmulChoices[kind] ?? KINDS[kind][tuning][0]}`).join(' ');
}

type Pair = readonly [MatmulKind, MatmulVariant];

/** `unknown` has each part of the text that names no kind with one of its variants. */
function parseVariants(text: string): { pairs: Pair[]; unknown: string[] } {
  const all = KIND_NAMES.flatMap((kind) => variantsOf(kind).map((variant): Pair => [kind, variant]));
  const known = new Map(all.map((pair) => [pair.join('='), pair]));
  const parts = text.split(/[\s,]+/).filter(Boolean);
  return {
    pairs: parts.map((part) => known.get(part)).filter((pair) => pair !== undefined),
    unknown: parts.filter((part) => !known.has(part)),
  };
}

/** The CPU has one matmul, whatever the variant. */
export function canRun(gpu: Pick<Gpu, 'kind' | 'features'>, variant: MatmulVariant): boolean {
  const feature = featureOf(variant);
  return !feature || gpu.kind === 'cpu' || gpu.features.has(feature);
}

/** No later engine on this device times its variants, so what runs there keeps its rounding. */
export function fixVariants(gpu: Gpu, choices: MatmulChoices = gpu.matmulChoices): void {
  gpu.matmulChoices = choices;
  gpu.tuningCache = undefined;
}

/** Takes a checkpoint's. One that this device cannot run gives way to the default. */
export function restoreVariants(gpu: Gpu, text: string): void {
  fixVariants(gpu, Object.fromEntries(parseVariants(text).pairs.filter(([, variant]) => canRun(gpu, variant))));
}

/** Takes `kernel_variants`. */
export function pinVariants(gpu: Gpu, pinned: string): void {
  if (pinned === 'auto') return;
  const { pairs, unknown } = parseVariants(pinned === 'default' ? '' : pinned);
  if (unknown.length > 0) {
    throw new InputError(
      `kernel_variants: there is no ${unknown.join(' or ')}. Give auto, default, or pairs such as: ${variantsText(gpu)}`,
    );
  }
  const lacking = pairs.find(([, variant]) => !canRun(gpu, variant));
  if (lacking) {
    throw new InputError(
      `kernel_variants: ${lacking.join('=')} needs the WebGPU feature ${featureOf(lacking[1])}, which this adapter ` +
        `(${gpu.adapter.name}) lacks. Leave that pair out, or give auto.`,
    );
  }
  fixVariants(gpu, Object.fromEntries(pairs));
}
