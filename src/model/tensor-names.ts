/** The names and shapes that a checkpoint gives its tensors. */
import { FAMILIES, type Names } from './families.ts';
import {
  adapts,
  ALL_PROJECTIONS,
  LINEAR_NAMES,
  mixerAt,
  type Architecture,
  type LinearName,
  type Projection,
} from './types.ts';
import { visionTensors } from './vision/tensor-names.ts';

export const EMBEDDING = 'model.embed_tokens.weight';
/** Of most families. */
export const FINAL_NORM = 'model.norm.weight';
export const HEAD = 'lm_head.weight';

/** Where a vision-language model keeps what a text model has under `model`. */
export const TEXT_MODEL = 'model.text_model';

/** The name that this model gives to one of a text model's tensors or modules. */
export function decoderName({ vision }: Architecture, name: string): string {
  return vision ? name.replace(/^model(?=\.)/, TEXT_MODEL) : name;
}

export function finalNormName(shape: Architecture): string {
  return decoderName(shape, `model.${FAMILIES[shape.family].names.finalNorm}.weight`);
}

export interface ProjectionModule {
  readonly linear: LinearName;
  readonly projection: Projection;
  /** Such as `model.layers.0.self_attn.q_proj`. */
  readonly module: string;
  readonly outputs: number;
  readonly inputs: number;
  readonly hasBias: boolean;
}

const CONVOLUTION_LINEARS = { qkv: ['conv', 'in_proj'], output: ['conv', 'out_proj'] } as const;

function inLayer(shape: Architecture, layer: number, name: string): string {
  return decoderName(shape, `model.layers.${layer}.${name}`);
}

/** In the order in which they are stacked. */
export function projectionModules(shape: Architecture, layer: number): ProjectionModule[] {
  const { width, mlpWidth, qkvBias, outputBias, mlpBias } = shape;
  const attends = mixerAt(shape, layer).kind === 'attention';
  const [queries, keys] = attends ? [shape.heads * shape.headWidth, shape.kvHeads * shape.headWidth] : [width, width];
  const stacks: Names['linears'] = { ...FAMILIES[shape.family].names.linears, ...(!attends && CONVOLUTION_LINEARS) };
  const sizes: Record<LinearName, [parts: number[], inputs: number, hasBias: boolean]> = {
    qkv: [[queries, keys, keys], width, qkvBias],
    output: [[width], queries, outputBias],
    gateUp: [[mlpWidth, mlpWidth], width, mlpBias],
    down: [[width], mlpWidth, mlpBias],
  };
  return LINEAR_NAMES.flatMap((linear) => {
    const [[block, ...projections], [parts, inputs, hasBias]] = [stacks[linear], sizes[linear]];
    return projections.map((projection, i) => {
      const outputs = projections.length > 1 ? parts[i] : parts.reduce((a, b) => a + b);
      return { linear, projection, module: inLayer(shape, layer, `${block}.${projection}`), outputs, inputs, hasBias };
    });
  });
}

/** The model's own names for what `targets` adapts. */
export function adaptedProjections(shape: Architecture, targets: readonly Projection[]): Projection[] {
  const own = Array.from({ length: shape.layers }, (_, layer) => projectionModules(shape, layer)).flat();
  return ALL_PROJECTIONS.filter((name) => adapts(targets, name) && own.some(({ projection }) => projection === name));
}

/** A layer's tensors that are not projections. */
export interface SmallTensors {
  readonly norms: Readonly<Record<'mixer' | 'mlp', string>>;
  readonly headNorms?: Readonly<Record<'query' | 'key', string>>;
  readonly postNorms?: Names['postNorms'];
  readonly filters?: { readonly name: string; readonly shape: number[] };
}

export function smallTensors(shape: Architecture, layer: number): SmallTensors {
  const { norms, postNorms: after } = FAMILIES[shape.family].names;
  const mixer = mixerAt(shape, layer);
  const named = (module: string): string => inLayer(shape, layer, `${module}.weight`);
  return {
    norms: { mixer: named(norms.mixer), mlp: named(norms.mlp) },
    postNorms: after && { output: named(after.output), down: named(after.down) },
    ...(mixer.kind === 'convolution'
      ? { filters: { name: named('conv.conv'), shape: [shape.width, 1, mixer.taps] } }
      : shape.qkNorm && { headNorms: { query: named(norms.query), key: named(norms.key) } }),
  };
}

/** Every tensor that the engine reads, with its shape. A tied model has no `lm_head.weight`. */
export function expectedTensors(shape: Architecture): Map<string, number[]> {
  const tensors = new Map([[decoderName(shape, EMBEDDING), [shape.vocabSize, shape.width]]]);
  for (let layer = 0; layer < shape.layers; layer++) {
    const { norms, headNorms, postNorms, filters } = smallTensors(shape, layer);
    for (const name of Object.values({ ...norms, ...postNorms })) tensors.set(name, [shape.width]);
    for (const name of Object.values({ ...headNorms })) tensors.set(name, [shape.headWidth]);
    if (filters) tensors.set(filters.name, filters.shape);
    for (const { module, outputs, inputs, hasBias } of projectionModules(shape, layer)) {
      tensors.set(`${module}.weight`, [outputs, inputs]);
      if (hasBias) tensors.set(`${module}.bias`, [outputs]);
    }
  }
  tensors.set(finalNormName(shape), [shape.width]);
  if (!shape.tiedHead) tensors.set(HEAD, [shape.vocabSize, shape.width]);
  return shape.vision ? new Map([...tensors, ...visionTensors(shape.vision, shape.width)]) : tensors;
}
