/** A program that uses the package. check-install.ts compiles it against the installed types, and runs it on Node and on a page. */
import { evaluate, generate, InputError, plainTask, registerMethod, train, type SharedConfig } from 'rollout-studio';
import { z } from 'zod';

const config = { model_name_or_path: 'starter', use_peft: true, max_steps: 3, max_completion_length: 4 };
const dataset = [{ prompt: 'Describe the sea.', words: 12 }];

function check(holds: boolean, what: string, found: unknown): void {
  if (!holds)
    throw new Error(`Expected ${what}, but found ${found instanceof Error ? found.stack : JSON.stringify(found)}.`);
}

function rejection(call: Promise<unknown>): Promise<unknown> {
  return call.catch((error: unknown) => error);
}

function says(error: unknown, text: string): error is InputError {
  return error instanceof InputError && error.message.includes(text);
}

/** One run outlives an abort and a reward that throws. Gives its model. */
async function trainInParts(): Promise<string> {
  const run = { config, dataset, output: 'runs/parts' };
  const stopping = new AbortController();
  const aborted = await rejection(
    train({
      ...run,
      rewards: { length: ({ tokens }) => tokens },
      signal: stopping.signal,
      onStep: () => stopping.abort(),
    }),
  );
  check(aborted === stopping.signal.reason, "the signal's reason", aborted);

  const fault = new RangeError('The server is down.');
  const failed = await rejection(train({ ...run, resume: true, rewards: { length: () => Promise.reject(fault) } }));
  check(says(failed, fault.message) && failed.cause === fault, "the reward's own error", failed);

  const [steps, notices]: [number[], string[]] = [[], []];
  const result = await train({
    ...run,
    resume: true,
    rewards: { length: ({ completion, row }) => -Math.abs(completion.split(' ').length - row.words) },
    onStep: ({ step }) => void steps.push(step),
    onNotice: (text) => notices.push(text),
  });
  check(result.isFinished && steps.join() === '2,3', 'the rest of the run', steps);
  check(
    notices.some((text) => text.startsWith('Resuming from')),
    'notices',
    notices,
  );
  return result.model;
}

/** It needs what is loaded only on demand: the sandbox and, for an answer that is a formula, the algebra system. */
export async function runCodeWithConsent(): Promise<void> {
  const own = { method: 'grpo', reward_funcs: ['seven'], custom_rewards: { seven: 'export default () => 7;' } };
  const run = {
    config: { ...config, ...own, max_steps: 1 },
    dataset: [{ prompt: 'Expand 2(x + 1).', answer: '2x + \\sqrt{4}' }],
  };
  const refusal = await rejection(train(run));
  check(says(refusal, 'allowRewards: true'), 'a refusal', refusal);
  const { metrics } = await train({ ...run, allowRewards: true });
  check(metrics.reward === 7, "the sandbox's reward", metrics);
}

async function addMethod(): Promise<void> {
  registerMethod<SharedConfig & { brief_cost: number }>({
    name: 'brief',
    title: 'Brief replies',
    keys: { brief_cost: z.number().default(0) },
    answersAreOptional: true,
    rewardNames: ['brevity'],
    defaults: () => ({ reward_funcs: ['brevity'] }),
    task: (given) => ({ ...plainTask(given), score: ({ text }) => ({ brevity: -given.brief_cost * text.length }) }),
  });
  const { metrics } = await train({ config: { ...config, method: 'brief', brief_cost: 1, max_steps: 1 }, dataset });
  check(metrics.reward < 0, "the method's reward", metrics);
}

/** `exported` exports a model as an adapter, and gives text that has its files' names in it. */
export async function usePackage(exported: (model: string) => Promise<string>): Promise<void> {
  const model = await trainInParts();

  const pieces: string[] = [];
  const [reply] = await generate({ model, prompt: 'Describe the sky.', onText: (piece) => pieces.push(piece) });
  check(reply.text !== '' && pieces.join('') === reply.text, 'pieces that add up to the reply', [pieces, reply]);

  const scored = await evaluate({
    model,
    dataset,
    rewards: {
      words: ({ row }) => row.words,
      // @ts-expect-error A row has the data set's columns, and no others.
      none: ({ row }) => (row.letters as undefined) ?? null,
    },
  });
  const last = scored.at(-1);
  check(last?.model === model && last.metrics['rewards/words/mean'] === 12, 'the mean reward', scored);

  const files = await exported(model);
  check(files.includes('adapter_model.safetensors'), 'an adapter', files.slice(0, 200));

  const misuse = await rejection(train({ config: { ...config, resume_from_checkpoint: true }, dataset }));
  check(says(misuse, 'resume: true'), 'advice that names an option', misuse);

  await runCodeWithConsent();
  await addMethod();
}
