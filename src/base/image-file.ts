/** What can be told of an image file without decoding it. */

/** A small file can claim any size, so the claim is checked before decoding. */
const MAX_PIXELS = 2 ** 26;
const START_OF_FRAME = [0xc0, 0xc1, 0xc2, 0xc9, 0xca];
const START_OF_SCAN = 0xda;
const END_OF_JPEG = [0xff, 0xd9];
const END_OF_PNG = [...'IEND'].map((letter) => letter.charCodeAt(0));

/** Where a data set's text says that an image goes. Chat templates write the same. */
export const IMAGE_MARK = '<image>';

/** Undefined for anything but a JPEG or a PNG. */
export function imageType(bytes: Uint8Array): 'image/jpeg' | 'image/png' | undefined {
  const startsWith = (...signature: number[]): boolean => signature.every((byte, i) => bytes[i] === byte);
  if (startsWith(0xff, 0xd8, 0xff)) return 'image/jpeg';
  return startsWith(0x89, 0x50, 0x4e, 0x47) ? 'image/png' : undefined;
}

/** [0, 0] if the header does not say, which the decoder will then report. */
function claimedSize(bytes: Uint8Array): [width: number, height: number] {
  const header = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  if (imageType(bytes) === 'image/png')
    return bytes.length < 24 ? [0, 0] : [header.getUint32(16), header.getUint32(20)];
  for (let at = 2; at + 9 <= bytes.length && bytes[at + 1] !== START_OF_SCAN;) {
    if (bytes[at] !== 0xff || bytes[at + 1] === 0xff) at++;
    else if (START_OF_FRAME.includes(bytes[at + 1])) return [header.getUint16(at + 7), header.getUint16(at + 5)];
    else at += 2 + header.getUint16(at + 2);
  }
  return [0, 0];
}

/** Why it will not decode, to follow "the image". Damage in the middle of a file shows only in decoding. */
export function imageFault(bytes: Uint8Array): string | undefined {
  const type = imageType(bytes);
  if (!type) return bytes.length > 0 ? 'is not a JPEG or a PNG. Convert it to one' : 'is empty';
  const [width, height] = claimedSize(bytes);
  if (width * height > MAX_PIXELS) return `has ${width} x ${height} pixels. Scale it down to 8192 x 8192 or less`;
  const end = type === 'image/png' ? END_OF_PNG : END_OF_JPEG;
  const isWhole = bytes.findLastIndex((_, at) => end.every((byte, i) => bytes[at + i] === byte)) >= 0;
  return isWhole ? undefined : 'is cut short';
}
