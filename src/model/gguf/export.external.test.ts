import { expect, test } from 'vitest';
import { Workspace } from '../../cli/testing.ts';
import { bytesOf, fixtureModel } from '../testing/folders.ts';
import { runPython } from '../testing/python.ts';
import { asGguf } from './export.ts';

const workspace = new Workspace();

test.each([
  ['f16', ['F16', 'F32']],
  // Only its down_proj has rows of whole blocks.
  ['q8_0', ['F16', 'F32', 'Q8_0']],
] as const)("%s has the bytes of llama.cpp's gguf package, and the error that it reports", async (dtype, types) => {
  const { model, adapter } = await fixtureModel('qwen3');
  const { file } = await asGguf({ base: model, adapter });
  let error = NaN;
  const exact = workspace.write('f32', await bytesOf(file({ dtype: 'f32' })));
  const rounded = workspace.write(dtype, await bytesOf(file({ dtype, onRounded: (found) => (error = found.error) })));
  const found: unknown = JSON.parse(await runPython('check_gguf.py', [exact, rounded]));
  expect(found).toEqual({ differing: [], types, error: expect.closeTo(error, 10) });
});
