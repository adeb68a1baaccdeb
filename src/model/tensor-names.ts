/** The names and shapes that a Llama-family checkpoint gives its tensors. */
import { PROJECTIONS, type Architecture, type Projection } from './types.ts';
import { visionTensors } from './vision/tensor-names.ts';

export const EMBEDDING = 'model.embed_tokens.weight';
export const FINAL_NORM = 'model.norm.weight';
export const HEAD = 'lm_head.weight';

/** Where a vision-language model keeps what a text model has under `model`. */
export const TEXT_MODEL = 'model.text_model';

/** The name that this model gives to one of a text model's tensors or modules. */
export function decoderName({ vision }: Architecture, name: string): string {
  return vision ? name.replace(/^model(?=\.)/, TEXT_MODEL) : name;
}

export interface ProjectionModule {
  readonly projection: Projection;
  /** Such as `model.layers.0.self_attn.q_proj`. */
  readonly module: string;
  readonly outputs: number;
  readonly inputs: number;
  readonly hasBias: boolean;
}

export function projectionModule(shape: Architecture, layer: number, projection: Projection): ProjectionModule {
  const { width, mlpWidth, qkvBias, outputBias, mlpBias } = shape;
  const queryWidth = shape.heads * shape.headWidth;
  const keyWidth = shape.kvHeads * shape.headWidth;
  const table: Record<Projection, [block: string, outputs: number, inputs: number, hasBias: boolean]> = {
    q_proj: ['self_attn', queryWidth, width, qkvBias],
    k_proj: ['self_attn', keyWidth, width, qkvBias],
    v_proj: ['self_attn', keyWidth, width, qkvBias],
    o_proj: ['self_attn', width, queryWidth, outputBias],
    gate_proj: ['mlp', mlpWidth, width, mlpBias],
    up_proj: ['mlp', mlpWidth, width, mlpBias],
    down_proj: ['mlp', width, mlpWidth, mlpBias],
  };
  const [block, outputs, inputs, hasBias] = table[projection];
  const module = decoderName(shape, `model.layers.${layer}.${block}.${projection}`);
  return { projection, module, outputs, inputs, hasBias };
}

export function normNames(shape: Architecture, layer: number): Record<'attention' | 'mlp' | 'query' | 'key', string> {
  const prefix = decoderName(shape, `model.layers.${layer}`);
  return {
    attention: `${prefix}.input_layernorm.weight`,
    mlp: `${prefix}.post_attention_layernorm.weight`,
    query: `${prefix}.self_attn.q_norm.weight`,
    key: `${prefix}.self_attn.k_norm.weight`,
  };
}

/** Every tensor that the engine reads, with its shape. A tied model has no `lm_head.weight`. */
export function expectedTensors(shape: Architecture): Map<string, number[]> {
  const tensors = new Map([[decoderName(shape, EMBEDDING), [shape.vocabSize, shape.width]]]);
  for (let layer = 0; layer < shape.layers; layer++) {
    const norms = normNames(shape, layer);
    tensors.set(norms.attention, [shape.width]).set(norms.mlp, [shape.width]);
    if (shape.qkNorm) tensors.set(norms.query, [shape.headWidth]).set(norms.key, [shape.headWidth]);
    for (const projection of PROJECTIONS) {
      const { module, outputs, inputs, hasBias } = projectionModule(shape, layer, projection);
      tensors.set(`${module}.weight`, [outputs, inputs]);
      if (hasBias) tensors.set(`${module}.bias`, [outputs]);
    }
  }
  tensors.set(decoderName(shape, FINAL_NORM), [shape.width]);
  if (!shape.tiedHead) tensors.set(HEAD, [shape.vocabSize, shape.width]);
  return shape.vision ? new Map([...tensors, ...visionTensors(shape.vision, shape.width)]) : tensors;
}
