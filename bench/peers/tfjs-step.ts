/** A GRPO step in TensorFlow.js. Tokens stay on the GPU while they are drawn, and are read back once. */
import * as tf from '@tensorflow/tfjs';
import { EMBEDDING, FINAL_NORM } from '../../src/model/tensor-names.ts';
import { loraScale, loraTensorName, type HostTensor } from '../../src/model/types.ts';
import {
  ADAM,
  logprobGradientsOf,
  LORA,
  rolloutPrompts,
  type StepContender,
  type StepOutcome,
  type StepProblem,
} from '../step-problem.ts';
import { baseTensors, byRollout, microBatches, ropeTables } from './peer.ts';

/** Keys and values of each layer, each [rollouts, kvHeads, positions, headWidth]. */
type Cache = tf.Tensor[][];

const tensorOf = ({ data, shape }: HostTensor): tf.Tensor => tf.tensor(data, [...shape]);

class Model {
  /** Matrices are [inputs, outputs], but for the embedding. */
  readonly weights = new Map<string, tf.Tensor>();
  readonly adapter: tf.Variable[] = [];
  readonly turns: tf.Tensor[];

  constructor(private readonly problem: StepProblem) {
    this.turns = ropeTables(problem).map(tensorOf);
    for (const [name, tensor] of problem.adapter) {
      const variable = tf.tidy(() => tf.variable(tensorOf(tensor).transpose()));
      this.adapter.push(variable);
      this.weights.set(name, variable);
    }
  }

  /** ids [rollouts, tokens], from `position` on -> [rollouts, tokens, width], and the longer cache. */
  hidden(ids: tf.Tensor, position = 0, cache: Cache = []): [tf.Tensor, Cache] {
    const { layers, heads, kvHeads, headWidth } = this.problem.base.architecture;
    const [rollouts, tokens = 1] = ids.shape;
    const [cos, sin] = this.turns.map((table) => table.slice(position, tokens));
    const seen = tf.range(0, position + tokens);
    const future = seen.greater(seen.slice(position).expandDims(1));
    const mask =
      tokens > 1 &&
      future
        .toFloat()
        .mul(-1e9)
        .tile([heads / kvHeads, 1]);
    const longer: Cache = [];
    const throughLayer = (index: number, x: tf.Tensor): tf.Tensor[] => {
      const layer = `model.layers.${index}`;
      const input = this.norm(`${layer}.input_layernorm.weight`, x);
      const [q, ...own] = ['q', 'k', 'v'].map((letter) => {
        const y = this.linear(`${layer}.self_attn.${letter}_proj`, input).reshape([rollouts, tokens, -1, headWidth]);
        if (letter === 'v') return y.transpose([0, 2, 1, 3]);
        const [low, high] = tf.split(y, 2, 3);
        return tf.concat([low.mul(cos).sub(high.mul(sin)), high.mul(cos).add(low.mul(sin))], 3).transpose([0, 2, 1, 3]);
      });
      const [k, v] = own.map((part, i) => (cache.length > 0 ? tf.concat([cache[index][i], part], 2) : part));
      // The heads that share keys are rows of one product, so no key is copied.
      const scores = tf.matMul(q.reshape([rollouts, kvHeads, -1, headWidth]), k, false, true).mul(headWidth ** -0.5);
      const mixed = tf.matMul(tf.softmax(mask ? scores.add(mask) : scores), v);
      const joined = mixed.reshape([rollouts, heads, tokens, headWidth]).transpose([0, 2, 1, 3]);
      x = x.add(this.linear(`${layer}.self_attn.o_proj`, joined.reshape([rollouts * tokens, -1])));

      const normed = this.norm(`${layer}.post_attention_layernorm.weight`, x);
      const [gate, up] = ['gate', 'up'].map((name) => this.linear(`${layer}.mlp.${name}_proj`, normed));
      return [x.add(this.linear(`${layer}.mlp.down_proj`, gate.mul(gate.sigmoid()).mul(up))), k, v];
    };
    let residual = tf.gather(this.weights.get(EMBEDDING)!, ids.flatten());
    for (let index = 0; index < layers; index++) {
      const [output, ...kept] = tf.tidy(() => throughLayer(index, residual));
      residual = output;
      longer.push(kept);
    }
    return [residual.reshape([rollouts, tokens, -1]), longer];
  }

  /** [rollouts * count, vocabulary], for the last `count` tokens. */
  logprobs(hidden: tf.Tensor, count: number): tf.Tensor2D {
    const [rollouts, tokens = 1] = hidden.shape;
    const last = this.norm(FINAL_NORM, hidden.slice([0, tokens - count]).reshape([rollouts * count, -1]));
    return tf.logSoftmax(tf.matMul<tf.Tensor2D>(last, this.weights.get(EMBEDDING)!, false, true));
  }

  private linear(module: string, x: tf.Tensor): tf.Tensor {
    const names = [`${module}.weight`, loraTensorName(module, 'A'), loraTensorName(module, 'B')];
    const [weight, a, b] = names.map((name) => this.weights.get(name)!);
    return x.matMul(weight).add(x.matMul(a).mul(loraScale(LORA)).matMul(b));
  }

  private norm(gain: string, x: tf.Tensor): tf.Tensor {
    const { normEpsilon } = this.problem.base.architecture;
    return x.mul(x.square().mean(-1, true).add(normEpsilon).rsqrt()).mul(this.weights.get(gain)!);
  }
}

async function sample(model: Model, problem: StepProblem): Promise<Omit<StepOutcome, 'gradNorm'>> {
  const prompts = rolloutPrompts(problem);
  const input = tf.tensor2d(prompts.flat(), [prompts.length, problem.promptTokens], 'int32');
  const drawn: { ids: tf.Tensor; logprobs: tf.Tensor }[] = [];
  let cache: Cache = [];
  for (let token = 0; token < problem.completionTokens; token++) {
    const { longer, ...draw } = tf.tidy(() => {
      const position = token === 0 ? 0 : problem.promptTokens + token - 1;
      const [hidden, grown] = model.hidden(drawn.at(-1)?.ids ?? input, position, cache);
      const distribution = model.logprobs(hidden, 1);
      const ids = tf.multinomial(distribution, 1);
      return { ids, logprobs: tf.gather(distribution, ids, 1, 1), longer: grown };
    });
    tf.dispose(cache);
    cache = longer;
    drawn.push(draw);
  }
  const all = (['ids', 'logprobs'] as const).map((key) => tf.concat(drawn.map((draw) => draw[key])));
  const [completionIds, logprobs] = await Promise.all(
    all.map(async (each) => byRollout(await each.data(), prompts.length)),
  );
  tf.dispose([input, cache, drawn, all]);
  return { completionIds, logprobs };
}

function gradientsOf(model: Model, problem: StepProblem, completions: StepOutcome['completionIds']): tf.Tensor[] {
  const { completionTokens, base } = problem;
  const logprobGradients = logprobGradientsOf(problem, completions);
  const inputs = rolloutPrompts(problem).map((prompt, i) => [...prompt, ...completions[i].slice(0, -1)]);
  let totals: tf.Tensor[] = [];
  for (const [first, end] of microBatches(problem)) {
    const loss = (): tf.Scalar => {
      const [hidden] = model.hidden(tf.tensor2d(inputs.slice(first, end), undefined, 'int32'));
      const picked = tf.oneHot(completions.slice(first, end).flat(), base.architecture.vocabSize, 1, 0, 'float32');
      const logprobs = model
        .logprobs(hidden, completionTokens)
        .mul(picked)
        .reshape([end - first, -1])
        .sum(1);
      return logprobs.mul(logprobGradients.slice(first, end)).sum();
    };
    const earlier = totals;
    totals = tf.tidy(() => {
      const { grads } = tf.variableGrads(loss, model.adapter);
      return model.adapter.map(({ name }, i) => earlier.at(i)?.add(grads[name]) ?? grads[name]);
    });
    tf.dispose(earlier);
  }
  return totals;
}

export async function tfjsStep(
  problem: StepProblem,
  finish: () => Promise<void>,
): Promise<Omit<StepContender, 'name'>> {
  const model = new Model(problem);
  for await (const [name, tensor] of baseTensors(problem)) {
    model.weights.set(
      name,
      tf.tidy(() => (name === EMBEDDING ? tensorOf(tensor) : tensorOf(tensor).transpose())),
    );
  }
  const optimizer = tf.train.adam(ADAM.learningRate, ADAM.beta1, ADAM.beta2, ADAM.epsilon);
  return {
    async step() {
      const drawn = await sample(model, problem);
      const gradients = gradientsOf(model, problem, drawn.completionIds);
      const norm = tf.tidy(() => {
        const total = tf
          .stack(gradients.map((gradient) => gradient.square().sum()))
          .sum()
          .sqrt();
        const scale = total.add(1e-6).reciprocal().minimum(1);
        optimizer.applyGradients(model.adapter.map(({ name }, i) => ({ name, tensor: gradients[i].mul(scale) })));
        return total;
      });
      const [gradNorm] = await norm.data();
      await finish();
      tf.dispose([norm, gradients]);
      return { ...drawn, gradNorm };
    },
    dispose() {
      tf.dispose([...model.weights.values(), model.turns]);
      optimizer.dispose();
    },
  };
}
