/** Decoding and resizing, against the bytes that Pillow and transformers' processor give. */
import { encode } from 'fast-png';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../../base/bytes.ts';
import { jpegWasm } from '../../cli/images.ts';
import { fixtureJson } from '../testing/folders.ts';
import { refusalOf } from '../testing/refusal.ts';
import { fixtureImage } from '../testing/vision-fixture.ts';
import { decodeImage } from './decode.ts';
import { toSquare } from './preprocess.ts';

interface Digests {
  readonly width: number;
  readonly height: number;
  readonly decoded: string;
  readonly resized: Record<number, string>;
}

describe.each(Object.entries(fixtureJson<Record<string, Digests>>('idefics3/images.json')))('%s', (name, expected) => {
  test('has the pixels of Pillow, as decoded and as resized by each filter', async () => {
    const image = await decodeImage(fixtureImage(name), { jpegWasm });
    const resized: Digests['resized'] = {};
    for (const [index, filter] of (['lanczos', 'bilinear', 'bicubic'] as const).entries()) {
      const processor = { longestEdge: 90, filter, scale: 1, mean: [], deviation: [] };
      resized[index + 1] = await sha256(toSquare(image, 40, processor).data);
    }
    expect({ width: image.width, height: image.height, decoded: await sha256(image.data), resized }).toEqual(expected);
  });
});

test('16-bit grey is scaled to bytes, not clipped', async () => {
  const bytes = encode({ width: 3, height: 1, channels: 1, depth: 16, data: Uint16Array.of(0, 0x8012, 0xffff) });
  expect([...(await decodeImage({ name: 'scan.png', bytes })).data]).toEqual([0, 0, 0, 128, 128, 128, 255, 255, 255]);
});

describe('a bad file is refused by name', () => {
  const [jpeg, png] = ['colour.jpg', 'colour.png'].map((name) => Buffer.from(fixtureImage(name).bytes));
  const changed = (bytes: Uint8Array, at: number, ...values: number[]): Uint8Array => {
    const copy = Uint8Array.from(bytes);
    copy.set(values, at);
    return copy;
  };
  const frame = jpeg.indexOf(Buffer.of(0xff, 0xc0));

  test.each([
    ['the image is empty', new Uint8Array()],
    ['the image is not a JPEG or a PNG', Buffer.from('GIF89a')],
    ['the image is cut short', jpeg.subarray(0, -100)],
    ['this JPEG cannot be read (', Buffer.concat([jpeg.subarray(0, 30), jpeg.subarray(-2)])],
    ['this JPEG cannot be read (Unsupported JPEG data precision 12', changed(jpeg, frame + 4, 12)],
    ['the image has 60138 x 60138 pixels', changed(jpeg, frame + 5, 234, 234, 234, 234)],
    ['the image is cut short', png.subarray(0, -100)],
    ['the image is cut short', png.subarray(0, 10)],
    ['this PNG cannot be read (', changed(png, 200, ~png[200])],
    ['the image has 16777235 x 23 pixels', changed(png, 16, 1)],
  ])('%#: %s', async (message, bytes) => {
    expect(await refusalOf(() => decodeImage({ name: 'row 3', bytes }, { jpegWasm }))).toContain(`row 3: ${message}`);
  });
});
