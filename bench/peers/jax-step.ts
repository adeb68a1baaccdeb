/**
 * A GRPO step in jax-js. Sampling, the gradient and the optimiser are each compiled by `jit`, and the KV cache has a fixed
 * size, so that every decoded token runs the same kernels. A function consumes its arrays; `.ref` lends one.
 * Waiting for one output of a compiled function runs all of it, and each wait costs a read-back.
 */
import { blockUntilReady, getWebGPUDevice, grad, jit, nn, numpy as np, random, tree } from '@jax-js/jax';
import { EMBEDDING, FINAL_NORM } from '../../src/model/tensor-names.ts';
import { loraScale, loraTensorName, type HostTensor } from '../../src/model/types.ts';
import {
  ADAM,
  logprobGradientsOf,
  LORA,
  rolloutPrompts,
  type StepContender,
  type StepProblem,
} from '../step-problem.ts';
import { baseTensors, byRollout, microBatches, ropeTables } from './peer.ts';

type Tensors = Record<string, np.Array>;
/** Keys and values of each layer, each [rollouts, positions, kvHeads, headWidth]. */
type Cache = np.Array[][];
/** Takes a layer's queries, keys and values, and mixes them. */
type Attend = (layer: number, q: np.Array, k: np.Array, v: np.Array) => np.Array;

function arrayOf({ data, shape }: HostTensor): np.Array {
  return np.array(data as Float32Array<ArrayBuffer>, { shape: [...shape] });
}

/** Consumes the array. jax-js's own type for this needs Float16Array, which ES2023 lacks. */
export function valuesOf<Values = Float32Array>(array: np.Array): Promise<Values> {
  return array.data() as Promise<Values>;
}

/** Written out as [inputs, outputs], as a lazy transpose would not be. */
export async function transposed(tensor: HostTensor): Promise<np.Array> {
  const data = await valuesOf(arrayOf(tensor).transpose());
  return arrayOf({ data, shape: tensor.shape.toReversed() });
}

function idsOf(rows: readonly (readonly number[])[]): np.Array {
  return np.array(Int32Array.from(rows.flat()), { shape: [rows.length, rows[0].length] });
}

/** ids [rollouts, tokens] at positions [tokens] -> log-probabilities [rollouts * count, vocabulary] for the last `count`. */
function forward(
  problem: StepProblem,
  weights: Tensors,
  ids: np.Array,
  positions: np.Array,
  count: number,
  attend: Attend,
): np.Array {
  const { layers, headWidth, normEpsilon } = problem.base.architecture;
  const [rollouts, tokens] = ids.shape;
  const [cos, sin] = [weights.cos, weights.sin].map((table) => np.take(table.ref, positions.ref, 0));
  const norm = (gain: string, x: np.Array): np.Array =>
    x.ref.div(np.sqrt(np.square(x).mean(-1, { keepdims: true }).add(normEpsilon))).mul(weights[gain].ref);
  const linear = (module: string, x: np.Array): np.Array => {
    const low = np.matmul(x.ref, weights[loraTensorName(module, 'A')].ref).mul(loraScale(LORA));
    return np.matmul(x, weights[`${module}.weight`].ref).add(np.matmul(low, weights[loraTensorName(module, 'B')].ref));
  };
  const rotate = (x: np.Array): np.Array => {
    const [low, high] = np.split(x, 2, 3);
    return np.concatenate(
      [low.ref.mul(cos.ref).sub(high.ref.mul(sin.ref)), high.mul(cos.ref).add(low.mul(sin.ref))],
      3,
    );
  };

  let x = np.take(weights[EMBEDDING].ref, ids.reshape([-1]), 0);
  for (let index = 0; index < layers; index++) {
    const layer = `model.layers.${index}`;
    const input = norm(`${layer}.input_layernorm.weight`, x.ref);
    const [q, k, v] = ['q', 'k', 'v'].map((letter) =>
      linear(`${layer}.self_attn.${letter}_proj`, input.ref).reshape([rollouts, tokens, -1, headWidth]),
    );
    x = x.add(
      linear(`${layer}.self_attn.o_proj`, attend(index, rotate(q), rotate(k), v).reshape([rollouts * tokens, -1])),
    );
    const normed = norm(`${layer}.post_attention_layernorm.weight`, x.ref);
    const [gate, up] = ['gate', 'up'].map((name) => linear(`${layer}.mlp.${name}_proj`, normed.ref));
    x = x.add(linear(`${layer}.mlp.down_proj`, nn.silu(gate).mul(up)));
    tree.dispose([input, normed]);
  }
  const last = x
    .reshape([rollouts, tokens, -1])
    .slice([], [tokens - count, tokens])
    .reshape([rollouts * count, -1]);
  const logits = np.matmul(norm(FINAL_NORM, last), weights[EMBEDDING].ref.transpose());
  tree.dispose([weights, positions, cos, sin]);
  return nn.logSoftmax(logits, -1);
}

function pick(distribution: np.Array, ids: np.Array): np.Array {
  return distribution.mul(nn.oneHot(ids.reshape([-1]), distribution.shape[1])).sum(-1);
}

/** Draws the next token after `ids`: the prompts if the cache is empty, and otherwise one token. */
function drawNext(
  problem: StepProblem,
  weights: Tensors,
  ids: np.Array,
  positions: np.Array,
  cache: Cache,
  key: np.Array,
): [np.Array, np.Array, Cache] {
  const length = problem.promptTokens + problem.completionTokens;
  const slots = (): np.Array => np.arange(length);
  const grown: Cache = [];
  const distribution = forward(problem, weights, ids, positions.ref, 1, (layer, q, ...own) => {
    if (cache.length === 0) {
      grown.push(
        own.map((part) =>
          np.pad(part.ref, [
            [0, 0],
            [0, problem.completionTokens],
            [0, 0],
            [0, 0],
          ]),
        ),
      );
      return nn.dotProductAttention(q, own[0], own[1], { isCausal: true });
    }
    const [k, v] = own.map((part, i) =>
      np.where(slots().equal(positions.ref).reshape([length, 1, 1]), part, cache[layer][i]),
    );
    grown.push([k.ref, v.ref]);
    return nn.dotProductAttention(q, k, v, { mask: slots().lessEqual(positions.ref) });
  });
  positions.dispose();
  const drawn = random.categorical(key, distribution.ref);
  return [drawn.ref.reshape([-1, 1]), pick(distribution, drawn), grown];
}

/** `ids` has each prompt with all but the last token of its completion. */
function loss(
  problem: StepProblem,
  weights: Tensors,
  ids: np.Array,
  completions: np.Array,
  logprobGradients: np.Array,
): np.Array {
  const attend: Attend = (_, q, k, v) => nn.dotProductAttention(q, k, v, { isCausal: true });
  const distribution = forward(problem, weights, ids, np.arange(ids.shape[1]), problem.completionTokens, attend);
  return pick(distribution, completions).reshape([logprobGradients.shape[0], -1]).sum(-1).mul(logprobGradients).sum();
}

/** `corrections` has Adam's two bias corrections. Gives the norm, and then the weights and both moments. */
function adam(
  gradients: Tensors,
  [values, firsts, seconds]: Tensors[],
  corrections: np.Array[],
): [np.Array, Tensors[]] {
  const { learningRate, beta1, beta2, epsilon } = ADAM;
  const squares = Object.values(gradients).map((gradient) => np.square(gradient.ref).sum());
  const norm = np.sqrt(squares.reduce((total, each) => total.add(each)));
  const scale = np.minimum(np.reciprocal(norm.ref.add(1e-6)), 1);
  const next: Tensors[] = [{}, {}, {}];
  for (const name of Object.keys(gradients)) {
    const clipped = gradients[name].mul(scale.ref);
    const first = (next[1][name] = firsts[name].mul(beta1).add(clipped.ref.mul(1 - beta1)));
    const second = (next[2][name] = seconds[name].mul(beta2).add(np.square(clipped).mul(1 - beta2)));
    const change = first.ref.div(corrections[0].ref).div(np.sqrt(second.ref.div(corrections[1].ref)).add(epsilon));
    next[0][name] = values[name].sub(change.mul(learningRate));
  }
  tree.dispose([scale, corrections]);
  return [norm, next];
}

export async function jaxStep(problem: StepProblem): Promise<Omit<StepContender, 'name'>> {
  const { promptTokens, completionTokens } = problem;
  const prompts = rolloutPrompts(problem);
  const [cos, sin] = ropeTables(problem).map(arrayOf);
  const frozen: Tensors = { cos, sin };
  for await (const [name, tensor] of baseTensors(problem)) {
    frozen[name] = name === EMBEDDING ? arrayOf(tensor) : await transposed(tensor);
  }
  const adapter: Tensors = {};
  for (const [name, tensor] of problem.adapter) adapter[name] = await transposed(tensor);
  const zeros = (): Tensors =>
    Object.fromEntries(Object.entries(adapter).map(([name, { shape }]) => [name, np.zeros(shape)]));
  let state = [adapter, zeros(), zeros()];
  let steps = 0;

  const draw = jit((weights: Tensors, ids: np.Array, positions: np.Array, cache: Cache, key: np.Array) =>
    drawNext(problem, weights, ids, positions, cache, key),
  );
  const addGradient = jit((totals: Tensors, trained: Tensors, base: Tensors, ...batch: np.Array[]): Tensors => {
    const gradients = grad((own: Tensors) => loss(problem, { ...base, ...own }, batch[0], batch[1], batch[2]))(trained);
    return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total.add(gradients[name])]));
  });
  const update = jit(adam);

  type Drawn = ReturnType<typeof drawNext>;
  async function next(ids: np.Array, positions: Iterable<number>, cache: Cache, key: np.Array): Promise<Drawn> {
    const drawn = draw(tree.ref({ ...frozen, ...state[0] }), ids, np.array(Int32Array.from(positions)), cache, key);
    // Otherwise every call's intermediates would wait in memory for the read-back.
    await blockUntilReady(drawn[0]);
    return drawn;
  }

  /** In micro-batches, since a compiled function holds all its intermediates at once. */
  async function prefill(key: np.Array): Promise<Drawn> {
    const parts: Drawn[] = [];
    for (const [first, end] of microBatches(problem)) {
      parts.push(await next(idsOf(prompts.slice(first, end)), prompts[0].keys(), [], key.ref));
    }
    key.dispose();
    if (parts.length === 1) return parts[0];
    const joined = (take: (part: Drawn) => np.Array): np.Array => np.concatenate(parts.map(take));
    const cache = parts[0][2].map((halves, layer) => halves.map((_, half) => joined((part) => part[2][layer][half])));
    return [joined((part) => part[0]), joined((part) => part[1]), cache];
  }

  async function sample(): Promise<number[][][]> {
    const keys = random.split(random.key(steps), completionTokens);
    let [ids, logprobs, cache] = await prefill(keys.ref.slice(0));
    const drawn = [[ids.ref], [logprobs]];
    for (let token = 1; token < completionTokens; token++) {
      [ids, logprobs, cache] = await next(ids, [promptTokens + token - 1], cache, keys.ref.slice(token));
      drawn[0].push(ids.ref);
      drawn[1].push(logprobs);
    }
    tree.dispose([keys, ids, cache]);
    const read = async (arrays: np.Array[]): Promise<number[]> =>
      (await Promise.all(arrays.map(valuesOf<ArrayLike<number>>))).flatMap((values) => Array.from(values));
    return Promise.all(drawn.map(async (arrays) => byRollout(await read(arrays), prompts.length)));
  }

  return {
    async step() {
      const [completionIds, logprobs] = await sample();
      const logprobGradients = logprobGradientsOf(problem, completionIds);
      const inputs = prompts.map((prompt, i) => [...prompt, ...completionIds[i].slice(0, -1)]);
      let gradients = zeros();
      for (const [first, end] of microBatches(problem)) {
        const batch = [
          idsOf(inputs.slice(first, end)),
          idsOf(completionIds.slice(first, end)),
          np.array(logprobGradients.slice(first, end)),
        ];
        gradients = addGradient(gradients, tree.ref(state[0]), tree.ref(frozen), ...batch);
        await blockUntilReady(Object.values(gradients)[0]);
      }
      steps++;
      const [norm, updated] = update(
        gradients,
        state,
        [ADAM.beta1, ADAM.beta2].map((beta) => np.array(1 - beta ** steps)),
      );
      state = updated;
      const [gradNorm] = await valuesOf(norm);
      await getWebGPUDevice().queue.onSubmittedWorkDone();
      return { completionIds, logprobs, gradNorm };
    },
    dispose() {
      tree.dispose([frozen, state]);
      for (const compiled of [draw, addGradient, update]) compiled.dispose();
    },
  };
}
