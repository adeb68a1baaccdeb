/** One AdamW step over a whole buffer of parameters, as torch.optim.AdamW takes it. An item is a quad. */
import { Values } from './buffers';
import { all, multiplyAdd } from './quads';

@unmanaged
export class Adamw {
  quads: i32;
  gradientScale: f32;
  rate1: f32;
  rate2: f32;
  stepSize: f32;
  secondCorrection: f32;
  epsilon: f32;
  kept: f32;
  values: Values<v128>;
  gradients: Values<v128>;
  firstMoments: Values<v128>;
  secondMoments: Values<v128>;

  count(): i32 {
    return this.quads;
  }

  run(i: i32): void {
    const gradient = f32x4.mul(this.gradients.get(i), all(this.gradientScale));
    let first = this.firstMoments.get(i);
    let second = this.secondMoments.get(i);
    first = multiplyAdd(all(this.rate1), f32x4.sub(gradient, first), first);
    second = multiplyAdd(all(this.rate2), f32x4.sub(f32x4.mul(gradient, gradient), second), second);
    this.firstMoments.set(i, first);
    this.secondMoments.set(i, second);
    const size = multiplyAdd(f32x4.sqrt(second), all(this.secondCorrection), all(this.epsilon));
    const step = f32x4.div(f32x4.mul(all(this.stepSize), first), size);
    this.values.set(i, f32x4.sub(f32x4.mul(this.values.get(i), all(this.kept)), step));
  }
}
