/** A small random model of each family, in a real llama-server. */
import { expect, test } from 'vitest';
import { writeFiles } from '../../cli/folder.ts';
import { Workspace } from '../../cli/testing.ts';
import { testGpu } from '../../gpu/testing.ts';
import { largestDifference } from '../testing/comparison.ts';
import { testPolicy } from '../testing/engine-scores.ts';
import { fixtureJson, fixtureModel, SMALL_MODELS } from '../testing/folders.ts';
import { EXACTLY, nextLogprobs, testServer } from '../testing/gguf-servers.ts';
import type { TokenAnswers } from '../testing/python.ts';
import { asGguf, GGUF_FILE } from './export.ts';

const workspace = new Workspace();
const PROMPT = Array.from({ length: 70 }, (_, place) => (37 * place + 5) % 280);

test.for(SMALL_MODELS)('%s has the same logits and token ids there', async (name, { annotate }) => {
  const { model, adapter } = await fixtureModel(name);
  const { file } = await asGguf({ base: model, adapter });
  await writeFiles(workspace.path(name), [file({ dtype: 'f32' })]);
  const server = await testServer(workspace.path(`${name}/${GGUF_FILE}`), EXACTLY);

  const policy = await testPolicy(await testGpu(), model, adapter, PROMPT.length + 1);
  const ids = Array.from({ length: model.architecture.vocabSize }, (_, id) => id);
  let worst = 0;
  for (const promptIds of [PROMPT.slice(0, 3), PROMPT]) {
    const ours = await policy.logprobs(ids.map((id) => ({ promptIds, completionIds: [id] })));
    const theirs = await nextLogprobs(server, promptIds, ids.length, model.tokenizer.encode('a')[0]);
    const found = ids.map((id) => [theirs.get(id) ?? NaN]);
    worst = Math.max(
      worst,
      largestDifference(
        found,
        ours.map(({ logprobs }) => logprobs),
      ),
    );
  }
  await annotate(`log-probabilities ${worst.toExponential(1)}`);
  expect(worst).toBeLessThan(1e-4);

  for (const { text } of fixtureJson<TokenAnswers>(`${name}/tokens.json`).texts) {
    const content = text.normalize();
    expect(await server.post('/tokenize', { content }), text).toEqual({ tokens: model.tokenizer.encode(content) });
  }
});
