import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, it } from 'vitest';
import { scanImage } from '../tasks/starters/scans.ts';
import { datasetOf, scan } from './dataset.ts';
import { imageId } from './images.ts';
import { holdOut } from './splits.ts';
import { memoryFile, readFully } from './testing.ts';

const [A, B] = await Promise.all(['scan:train:0', 'scan:train:1'].map(scanImage));
const FILES = { 'a.png': A, 'sub/b.png': B, 'cut.png': A.subarray(0, 200), 'c.gif': Uint8Array.of(71, 73, 70) };
const images = { open: async (path) => FILES[path] };

it('reads the images that a table names, and lists the rows whose images are bad', async () => {
  const cells = [
    'a.png',
    'sub\\b.png',
    `"data:image/png;base64,${Buffer.from(A).toString('base64')}"`,
    '',
    'gone.png',
    'cut.png',
    'c.gif',
  ];
  const text = [
    'question,answer,image,modality',
    ...cells.map((cell) => `Q?,x,${cell},CT`),
    '<image><image>Q?,x,a.png,CT',
  ].join('\n');
  const { rows, bad } = await readFully(memoryFile('t.csv', text), { images });
  expect(rows.map((row) => row.images)).toEqual([[imageId(A)], [imageId(B)], [imageId(A)], undefined]);
  expect(rows[0].source).toBe('CT');
  expect(bad).toEqual([
    expect.stringMatching(/^line 6: the image "gone.png" is not among/),
    'line 7: the image "cut.png" is cut short.',
    expect.stringMatching(/^line 8: .*not a JPEG or a PNG/),
    expect.stringMatching(/^line 9: the prompt says <image> 2 time/),
  ]);
});

it('reads the text alone if no images are wanted, or none came', async () => {
  const file = memoryFile('t.jsonl', '{"question": "Q?", "answer": "x", "image": "elsewhere.png"}');
  for (const options of [{}, { images }]) {
    const read = await readFully(file, options);
    expect(read).toEqual({
      rows: [{ problem: 'Q?', answers: ['x'] }],
      bad: [],
      notices: [expect.stringContaining('images are not read')],
    });
  }
});

it('reads the bytes in a Parquet file whole', async () => {
  const text = (name) => ({ name, type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' });
  const schema = [
    { name: 'root', num_children: 3 },
    text('question'),
    text('answer'),
    { name: 'image', repetition_type: 'OPTIONAL', num_children: 2 },
    { name: 'bytes', type: 'BYTE_ARRAY', repetition_type: 'OPTIONAL' },
    text('path'),
  ];
  const columnData = [
    { name: 'question', data: ['Q?', 'R?'] },
    { name: 'answer', data: ['x', 'y'] },
    { name: 'image', data: [A, B].map((bytes) => ({ bytes, path: null })) },
  ];
  const kept = [];
  await readFully(memoryFile('t.parquet', parquetWriteBuffer({ schema, columnData })), {
    images: { keep: (_, bytes) => void kept.push(bytes) },
  });
  expect(kept).toEqual([A, B]);
});

it('holds out whole images', async () => {
  const rows = Array.from({ length: 100 }, (_, i) => ({
    problem: `q${i}`,
    answers: ['a'],
    images: [`image ${i % 25}`],
  }));
  const splits = await holdOut(datasetOf('rows', rows, new Map([['any', A]])), 10, 1);
  const seen = { train: new Set(), heldOut: new Set() };
  for (const name of ['train', 'heldOut']) for await (const row of scan(splits[name])) seen[name].add(row.images[0]);
  expect([splits.heldOut.size, seen.heldOut.size, seen.train.size]).toEqual([8, 2, 23]);
});
