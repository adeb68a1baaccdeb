/** The names and shapes that an Idefics3 checkpoint gives to the tensors of its encoder and connector. */
import type { TensorSource, VisionArchitecture } from '../types.ts';

export const PATCH_EMBEDDING = 'model.vision_model.embeddings.patch_embedding';
export const POSITION_EMBEDDING = 'model.vision_model.embeddings.position_embedding';
export const POST_NORM = 'model.vision_model.post_layernorm';
export const CONNECTOR = 'model.connector.modality_projection.proj';

type LayerModule = 'attentionNorm' | 'query' | 'key' | 'value' | 'output' | 'mlpNorm' | 'up' | 'down';

export function layerModules(layer: number): Record<LayerModule, string> {
  const prefix = `model.vision_model.encoder.layers.${layer}`;
  return {
    attentionNorm: `${prefix}.layer_norm1`,
    query: `${prefix}.self_attn.q_proj`,
    key: `${prefix}.self_attn.k_proj`,
    value: `${prefix}.self_attn.v_proj`,
    output: `${prefix}.self_attn.out_proj`,
    mlpNorm: `${prefix}.layer_norm2`,
    up: `${prefix}.mlp.fc1`,
    down: `${prefix}.mlp.fc2`,
  };
}

export function patchCount({ imageTokens, scaleFactor }: VisionArchitecture): number {
  return imageTokens * scaleFactor ** 2;
}

export function visionTensors(vision: VisionArchitecture, decoderWidth: number): Map<string, number[]> {
  const { width, mlpWidth, patchSize, scaleFactor } = vision;
  const tensors = new Map<string, number[]>();
  const biased = (module: string, ...shape: number[]): unknown =>
    tensors.set(`${module}.weight`, shape).set(`${module}.bias`, [shape[0]]);

  biased(PATCH_EMBEDDING, width, 3, patchSize, patchSize);
  tensors.set(`${POSITION_EMBEDDING}.weight`, [patchCount(vision), width]);
  for (let layer = 0; layer < vision.layers; layer++) {
    const { attentionNorm, query, key, value, output, mlpNorm, up, down } = layerModules(layer);
    for (const module of [attentionNorm, mlpNorm]) biased(module, width);
    for (const module of [query, key, value, output]) biased(module, width, width);
    biased(up, mlpWidth, width);
    biased(down, width, mlpWidth);
  }
  biased(POST_NORM, width);
  return tensors.set(`${CONNECTOR}.weight`, [decoderWidth, width * scaleFactor ** 2]);
}

/** Whether it belongs to the encoder or the connector, under its own name or under PEFT's. */
export function isVisionTensor(name: string): boolean {
  return /(^|\.)model\.(vision_model|connector)\./.test(name);
}

function partOf(source: TensorSource, isVision: boolean): TensorSource {
  const tensors = new Map([...source.tensors].filter(([name]) => isVisionTensor(name) === isVision));
  return { tensors, read: (name, start, end) => source.read(name, start, end) };
}

/** The encoder and the connector. A text model's is empty. */
export function encoderOf(weights: TensorSource): TensorSource {
  return partOf(weights, true);
}

/** Everything that can be trained, which is all of a text model. */
export function decoderOf(weights: TensorSource): TensorSource {
  return partOf(weights, false);
}
