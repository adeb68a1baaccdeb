import { attentionChecks } from './attention.ts';
import { convolutionChecks } from './convolution.ts';
import type { KernelCheck } from './harness.ts';
import { headChecks } from './head.ts';
import { layerChecks } from './layers.ts';
import { fourBitChecks, matmulChecks } from './matmul.ts';
import { optimizerChecks } from './optimizer.ts';
import { visionChecks } from './vision.ts';

/** Run under both tunings, these cover every kernel in every variant. */
export const KERNEL_CHECKS: readonly KernelCheck[] = [
  ...matmulChecks,
  ...layerChecks,
  ...attentionChecks,
  ...convolutionChecks,
  ...headChecks,
  ...optimizerChecks,
  ...fourBitChecks,
  ...visionChecks,
];
