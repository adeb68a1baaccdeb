import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unzipped } from '../../base/testing.ts';
import { zipFiles } from './zip.ts';

test('any files, in any pieces, unzip to the same bytes', async () => {
  const contents = fc.array(fc.array(fc.uint8Array({ maxLength: 200 }), { maxLength: 4 }), {
    minLength: 1,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(contents, async (files) => {
      const zip = await zipFiles(
        files.map((pieces, index) => ({ path: `é${index}`, chunks: () => pieces })),
        () => undefined,
      );
      const entries = Object.entries(await unzipped(zip));
      expect(entries.map(([path, bytes]) => [path, [...bytes]])).toEqual(
        files.map((pieces, index) => [`é${index}`, pieces.flatMap((piece) => [...piece])]),
      );
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('a file that fails half-way fails the zip', async () => {
  function* chunks(): Generator<Uint8Array> {
    yield Uint8Array.of(1);
    throw new Error('unreadable');
  }
  await expect(zipFiles([{ path: 'a', chunks }], () => undefined)).rejects.toThrow('unreadable');
});
