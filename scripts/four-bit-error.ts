/** `four-bit-error.ts MODEL DATA`: samples replies from a model, and scores them again under `load_in_4bit`. */
import { InputError } from '../src/base/errors.ts';
import { mean, sum } from '../src/base/statistics.ts';
import { openSplit } from '../src/cli/datasets.ts';
import { withGpu } from '../src/cli/gpu.ts';
import { resolveModel } from '../src/cli/models.ts';
import { megabytes, printResult } from '../src/cli/terminal.ts';
import { Engine } from '../src/model/engine/engine.ts';
import { openModel } from '../src/model/pretrained.ts';
import { PROJECTIONS } from '../src/model/types.ts';

const [CASES, TOKENS] = [16, 48];
const [name, dataName] = process.argv.slice(2);
if (!dataName) throw new InputError('Name a model and a data file.');

const model = await openModel(resolveModel(name));
const data = await openSplit(dataName, 'train', {}, CASES);
const rows = await data.rows([...Array(data.size).keys()]);
const prompts = rows.map(({ problem }) => model.tokenizer.encodeChat([{ role: 'user', content: problem }]));
const sequenceLength = Math.max(...prompts.map(({ length }) => length)) + TOKENS;

await withGpu(async (gpu) => {
  async function withPolicy<T>(inFourBits: boolean, work: (policy: Engine) => Promise<T>): Promise<T> {
    // A new adapter changes nothing.
    const lora = { rank: 4, alpha: 4, rankStabilised: false, targets: PROJECTIONS };
    const workload = { sequenceLength, rollouts: CASES, trainingTokens: sequenceLength };
    const policy = await Engine.create(gpu, model, { lora, inFourBits, workload, seed: 0 });
    printResult(`load_in_4bit: ${inFourBits} needs at least ${megabytes(policy.plan.leastBytes)}.`);
    return work(policy).finally(() => policy.dispose());
  }
  const requests = prompts.map((promptIds, key) => ({ promptIds, key }));
  const sampling = { temperature: 1, maxTokens: TOKENS, stopIds: model.tokenizer.stopIds };
  const replies = await withPolicy(false, (policy) => policy.rollOut(requests, sampling));
  const sequences = replies.map(({ completionIds }, i) => ({ promptIds: prompts[i], completionIds }));
  const scores = await withPolicy(true, (policy) => policy.logprobs(sequences));

  const exact = replies.flatMap(({ logprobs }) => logprobs);
  const rounded = scores.flatMap(({ logprobs }) => [...logprobs]);
  const changes = rounded.map((logprob, i) => logprob - exact[i]);
  const perplexity = (logprobs: number[]): string => Math.exp(-sum(logprobs) / logprobs.length).toFixed(2);
  printResult(
    `Over ${exact.length} tokens: mean |change in log-probability| ${mean(changes.map(Math.abs)).toFixed(3)}, ` +
      `KL (k3 estimate) ${mean(changes.map((change) => Math.expm1(change) - change)).toFixed(3)}, ` +
      `perplexity ${perplexity(exact)} to ${perplexity(rounded)}.`,
  );
});
