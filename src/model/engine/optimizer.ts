/** AdamW over the trained arenas, with clipping by the global norm. `Policy.optimizer` says what each member does. */
import { sum } from '../../base/statistics.ts';
import type { Gpu } from '../../gpu/device.ts';
import { adamw, type AdamSettings } from '../../gpu/kernels/adamw.ts';
import { PARTIAL_SUMS, sumOfSquares } from '../../gpu/kernels/sum-of-squares.ts';
import type { DeviceBuffer } from '../../gpu/view.ts';
import type { Allocator } from './allocator.ts';
import { bankOf, type Arena, type Bank } from './weights.ts';

export interface StepSettings extends AdamSettings {
  /** 0 turns clipping off. */
  readonly maxGradNorm: number;
}

export class Optimizer {
  steps = 0;
  private readonly gpu: Gpu;
  private readonly partials: DeviceBuffer;

  constructor(
    allocator: Allocator,
    private readonly arenas: readonly Arena[],
    private readonly onChange: () => void,
  ) {
    this.gpu = allocator.gpu;
    this.partials = allocator.words('partial sums', arenas.length * PARTIAL_SUMS);
  }

  async step(settings: StepSettings): Promise<number> {
    const { gpu, arenas, partials } = this;
    arenas.forEach((arena, i) => sumOfSquares(gpu, bankOf(arena, 'gradients'), partials, i * PARTIAL_SUMS));
    const norm = Math.sqrt(sum(new Float32Array(await gpu.read(partials))));
    if (Number.isFinite(norm)) {
      // The 1e-6 is torch.nn.utils.clip_grad_norm_'s.
      const gradientScale = settings.maxGradNorm > 0 ? Math.min(1, settings.maxGradNorm / (norm + 1e-6)) : 1;
      const step = ++this.steps;
      this.onChange();
      for (const arena of arenas) {
        const buffers = {
          values: bankOf(arena, 'values'),
          gradients: bankOf(arena, 'gradients'),
          firstMoments: bankOf(arena, 'firstMoments'),
          secondMoments: bankOf(arena, 'secondMoments'),
        };
        adamw(gpu, buffers, { ...settings, weightDecay: arena.decays ? settings.weightDecay : 0, step, gradientScale });
      }
    }
    this.clear('gradients');
    return norm;
  }

  reset(): void {
    this.steps = 0;
    this.clear('gradients', 'firstMoments', 'secondMoments');
  }

  private clear(...banks: Bank[]): void {
    for (const arena of this.arenas) for (const bank of banks) this.gpu.clear(bankOf(arena, bank));
  }
}
