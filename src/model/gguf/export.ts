/** A model with its adapter merged in, as one GGUF file. It holds one piece of a tensor at a time. */
import { z } from 'zod';
import type { OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import type { Gpu } from '../../gpu/device.ts';
import { decoderConfig } from '../architecture.ts';
import { elementCount } from '../dtypes.ts';
import { mergedPieces, type MergedPiece } from '../export.ts';
import { readJson, requireFile } from '../file-contents.ts';
import type { LoadedModel } from '../types.ts';
import { ggufLayout } from './families.ts';
import { ggufChunks, type GgufTensor, type Metadata } from './file.ts';
import { ENCODINGS, Q8_BLOCK, type GgufDtype } from './rounding.ts';
import { vocabularyOf, type Vocabulary } from './vocabulary.ts';

export const GGUF_FILE = 'model.gguf';

const QUANTISATION_VERSION = 2;

/** How far rounding moved the weights. Each size is a root of a sum of squares. */
export interface Rounding {
  /** The error, over the weights. */
  readonly error: number;
  /** The tensor where that is largest. */
  readonly worst: { readonly name: string; readonly error: number };
  /** Of an adapter that changes something: the error in the adapted weights over its update, and the share of that update which is left. */
  readonly update?: { readonly error: number; readonly kept: number };
}

class RoundingMeter {
  private readonly tensors = new Map<string, { weights: number; errors: number }>();
  private readonly update = { squares: 0, errors: 0, along: 0 };

  /** False if a value is not finite. */
  add(name: string, { values, frozen }: MergedPiece, rounded: Float32Array): boolean {
    let [weights, errors] = [0, 0];
    for (let i = 0; i < values.length; i++) {
      weights += values[i] * values[i];
      errors += (rounded[i] - values[i]) * (rounded[i] - values[i]);
    }
    const sums = this.tensors.get(name) ?? { weights: 0, errors: 0 };
    this.tensors.set(name, { weights: sums.weights + weights, errors: sums.errors + errors });
    if (frozen) {
      let [squares, along] = [0, 0];
      for (let i = 0; i < values.length; i++) {
        const change = values[i] - frozen[i];
        squares += change * change;
        along += change * (rounded[i] - frozen[i]);
      }
      this.update.squares += squares;
      this.update.along += along;
      this.update.errors += errors;
    }
    return Number.isFinite(errors);
  }

  result(): Rounding {
    const ratio = (errors: number, squares: number): number => Math.sqrt(errors / squares) || 0;
    const all = [...this.tensors].map(([name, sums]) => ({ name, ...sums, error: ratio(sums.errors, sums.weights) }));
    const total = (key: 'weights' | 'errors'): number => all.reduce((sum, tensor) => sum + tensor[key], 0);
    const { name, error } = all.reduce((worst, next) => (next.error > worst.error ? next : worst));
    const { squares, errors, along } = this.update;
    const update = squares > 0 ? { error: ratio(errors, squares), kept: along / squares } : undefined;
    return { error: ratio(total('errors'), total('weights')), worst: { name, error }, update };
  }
}

/** Rows 0, half, 1, half + 1 and so on, of each head in `values`. */
function interleaved(values: Float32Array, headWidth: number, columns: number): Float32Array {
  const result = new Float32Array(values.length);
  for (let row = 0; row * columns < values.length; row++) {
    const place = row % headWidth;
    const source = row - place + (place >> 1) + (place & 1) * (headWidth / 2);
    result.set(values.subarray(source * columns, (source + 1) * columns), row * columns);
  }
  return result;
}

/** Q8_0 needs whole blocks in each row. */
function dtypeFor(columns: number, wanted: GgufDtype): GgufDtype {
  return wanted === 'q8_0' && columns % Q8_BLOCK !== 0 ? 'f16' : wanted;
}

interface GgufOptions {
  readonly dtype: GgufDtype;
  /** Such as the chat template. */
  readonly metadata?: Metadata;
  /** See `mergedFiles`. */
  readonly fourBitGpu?: () => Promise<Gpu>;
  /** Called once the last weight has been written. */
  readonly onRounded?: (rounding: Rounding) => void;
}

export interface GgufModel {
  readonly vocabulary: Vocabulary;
  /** In tokens. */
  readonly context: number;
  readonly file: (options: GgufOptions) => OutputFile;
}

/** Refuses what llama.cpp cannot hold, before any weight is read. */
export async function asGguf({ base, adapter }: Pick<LoadedModel, 'base' | 'adapter'>): Promise<GgufModel> {
  const { files, architecture, weights } = base;
  const config = await requireFile(files, 'config.json');
  const json = await readJson(config, z.unknown());
  const layout = ggufLayout(architecture, () => decoderConfig(json, architecture.family, config.name), files.name);
  const parts = [...weights.tensors].flatMap(([source, { shape }]) => {
    const { names, ...place } = layout.placeOf(source);
    // A convolution's filters lose their middle axis, of length 1.
    const own = [shape[0] / names.length, ...shape.slice(1).slice(-1)];
    return names.map((name, index) => ({
      ...place,
      name,
      source,
      shape: own,
      start: index * elementCount(own),
      isMatrix: shape.length === 2,
    }));
  });
  const vocabulary = await vocabularyOf(base);
  const trained = adapter ?? { tensors: new Map() };
  const { headWidth } = architecture;

  async function* chunks({ dtype: wanted, metadata, fourBitGpu, onRounded }: GgufOptions): AsyncGenerator<Uint8Array> {
    const meter = new RoundingMeter();
    const gpu = await fourBitGpu?.();
    const tensors = parts.map(({ name, source, shape, start, isMatrix, isInterleaved, gainOf }): GgufTensor => {
      // llama.cpp wants gains, biases and filters in f32.
      const dtype = isMatrix ? dtypeFor(shape[1], wanted) : 'f32';
      function placed(values: Float32Array, offset: number): Float32Array {
        const own = values.subarray(Math.max(0, start - offset), Math.max(0, start + elementCount(shape) - offset));
        if (gainOf) return own.map(gainOf);
        return isInterleaved ? interleaved(own, headWidth, shape.at(1) ?? 1) : own;
      }
      async function* rounded(): AsyncGenerator<Uint8Array> {
        let offset = 0;
        for await (const { values, frozen } of mergedPieces(
          weights,
          source,
          trained,
          gpu,
          isInterleaved ? headWidth : 1,
        )) {
          const piece = { values: placed(values, offset), frozen: frozen && placed(frozen, offset) };
          offset += values.length;
          const result = ENCODINGS[dtype].round(piece.values);
          if (!meter.add(name, piece, result.values)) {
            const fault = values.every(Number.isFinite) ? `too large for ${dtype}. Export it in f32` : 'not finite';
            throw new InputError(`${files.name}: tensor ${source} has a value that is ${fault}.`);
          }
          yield result.bytes;
        }
      }
      return { name, shape, dtype, chunks: rounded };
    });
    for (const [name, values] of layout.constants) {
      tensors.push({ name, shape: [values.length], dtype: 'f32', chunks: () => [ENCODINGS.f32.round(values).bytes] });
    }
    const keys: Metadata = {
      ...layout.metadata,
      'general.file_type': ['u32', ENCODINGS[wanted].fileType],
      'general.quantization_version': ['u32', QUANTISATION_VERSION],
      ...metadata,
      ...vocabulary.metadata,
    };
    try {
      yield* ggufChunks(keys, tensors);
    } finally {
      gpu?.destroy();
    }
    onRounded?.(meter.result());
  }
  return {
    vocabulary,
    context: layout.context,
    file: (options) => ({ path: GGUF_FILE, chunks: () => chunks(options) }),
  };
}
