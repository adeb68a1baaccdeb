/**
 * Reads a JPEG or a PNG into RGB bytes, the same ones in a browser and on Node. A browser's own decoder would apply
 * colour profiles, and differ from one to the next. The libraries are loaded when the first such file is met.
 */
import type { DecodedPng } from 'fast-png';
import { InputError, messageOf } from '../../base/errors.ts';
import { imageFault, imageType } from '../../base/image-file.ts';

export interface ImageFile {
  /** For errors: a path, or a row of a data set. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

export interface RgbImage {
  readonly width: number;
  readonly height: number;
  /** [height, width, 3] */
  readonly data: Uint8Array;
}

export interface DecodeOptions {
  /** The JPEG decoder's WebAssembly. A browser fetches it by itself; on Node, pass `jpegWasm` of cli/images.ts. */
  readonly jpegWasm?: () => Promise<ArrayBuffer>;
}

/** The package's own types leave out these options. */
type Mozjpeg = (options: { wasmBinary?: ArrayBuffer; printErr(message: string): void }) => Promise<{
  decode(bytes: Uint8Array, turnUpright: boolean): { width: number; height: number; data: Uint8ClampedArray } | null;
}>;

const PNG_INTERLACE_AT = 28;

/** MozJPEG decodes to the same bytes as Pillow's libjpeg-turbo. An error ends an instance, so each file has its own. */
async function jpegDecoder({ jpegWasm }: DecodeOptions): Promise<(bytes: Uint8Array) => RgbImage> {
  const library: { default: Mozjpeg } = await import('@jsquash/jpeg/codec/dec/mozjpeg_dec.js');
  let complaint: string | undefined;
  const printErr = (message: string): void => void (complaint = message);
  const mozjpeg = await library.default({ wasmBinary: await jpegWasm?.(), printErr });
  return (bytes) => {
    let image;
    try {
      image = mozjpeg.decode(bytes, true);
    } catch (error) {
      throw new Error(complaint ?? messageOf(error), { cause: error });
    }
    // libjpeg only warns of a file that is cut short, and fills the rest with grey.
    if (!image || /premature end/i.test(complaint ?? '')) throw new Error(complaint ?? 'it holds no image');
    const { width, height, data: rgba } = image;
    const data = new Uint8Array(3 * width * height);
    for (let i = 0; i < data.length; i++) data[i] = rgba[i + Math.floor(i / 3)];
    return { width, height, data };
  };
}

/** Samples of any depth become bytes, and whatever is transparent is laid on white, as the processor does. */
function pngToRgb({ width, height, depth, channels, data: samples, palette, transparency }: DecodedPng): RgbImage {
  const largest = 2 ** depth - 1;
  const rowBytes = Math.ceil((width * depth) / 8);
  const sampleAt = (x: number, y: number, channel: number): number =>
    depth >= 8
      ? samples[(y * width + x) * channels + channel]
      : (samples[y * rowBytes + ((x * depth) >> 3)] >> (8 - depth - ((x * depth) & 7))) & largest;
  const toByte = (sample: number): number => (depth === 16 ? sample >> 8 : (sample * 255) / largest);
  // A true-colour file may suggest a palette too.
  const colours = channels === 1 ? palette : undefined;

  const data = new Uint8Array(3 * width * height);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const entry = colours?.[sampleAt(x, y, 0)];
      if (colours && !entry) throw new Error('a pixel is outside its palette');
      let alpha = entry?.[3] ?? (channels % 2 === 0 ? toByte(sampleAt(x, y, channels - 1)) : 255);
      if (transparency?.every((sample, channel) => sample === sampleAt(x, y, channel))) alpha = 0;
      for (let channel = 0; channel < 3; channel++) {
        const value = entry?.[channel] ?? toByte(sampleAt(x, y, channels < 3 ? 0 : channel));
        data[at++] = Math.round((value * alpha) / 255) + 255 - alpha;
      }
    }
  }
  return { width, height, data };
}

async function pngDecoder(): Promise<(bytes: Uint8Array) => RgbImage> {
  const { decode } = await import('fast-png');
  return (bytes) => {
    const png = decode(bytes, { checkCrc: true });
    // fast-png 8 reads such a file as if each sample had a byte of its own.
    if (png.depth < 8 && bytes[PNG_INTERLACE_AT] !== 0) throw new Error('interlacing needs 8 or 16 bits a sample');
    return pngToRgb(png);
  };
}

/** A JPEG is turned upright by its EXIF orientation. */
export async function decodeImage({ name, bytes }: ImageFile, options: DecodeOptions = {}): Promise<RgbImage> {
  const fault = imageFault(bytes);
  if (fault) throw new InputError(`${name}: the image ${fault}.`);
  const [format, decode] =
    imageType(bytes) === 'image/png' ? ['PNG', await pngDecoder()] : ['JPEG', await jpegDecoder(options)];
  try {
    const image = decode(bytes);
    if (image.data.length === 0) throw new Error('it has no pixels');
    return image;
  } catch (error) {
    throw new InputError(`${name}: this ${format} cannot be read (${messageOf(error)})`);
  }
}
