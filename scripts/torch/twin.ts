/**
 * The engine's twin in PyTorch, which on a CPU is many times as fast. The prompts, the grammar, the rewards, the losses
 * and the random draws are all the studio's own, so it takes the path that the engine would, up to rounding. It trains a
 * LoRA on a Llama, with no KL term and no sampling filter.
 */
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InputError } from '../../src/base/errors.ts';
import { removeFolder, writeFiles } from '../../src/cli/folder.ts';
import { inputFile } from '../../src/cli/input-file.ts';
import { Draft } from '../../src/model/engine/draft.ts';
import { isForced } from '../../src/model/engine/scorer.ts';
import { idsOf, type TokenSet } from '../../src/model/engine/token-set.ts';
import type {
  Completion,
  Objective,
  Policy,
  RolloutRequest,
  Sampling,
  Sequence,
  TokenScores,
} from '../../src/model/policy.ts';
import { openSafetensors, readAll, safetensorsFile } from '../../src/model/safetensors.ts';
import { loraScale, type TrainedWeights } from '../../src/model/types.ts';
import { TwinProcess } from './python.ts';
import { Trees } from './trees.ts';

const ADAPTER = 'adapter.safetensors';
/** The most prompts in memory at once. */
export const WAVE = 48;
/** A forest keeps its products, for a backward pass, if it has no more trees than this. */
const MOST_TREES_TO_TRAIN = 16;

const listed = (allowed: TokenSet | undefined): number[] | null => (allowed ? idsOf(allowed) : null);

async function inTemporaryFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'rollout-twin-'));
  return work(folder).finally(() => removeFolder(folder));
}

export class Twin implements Policy {
  /** Those of the last call, until the weights change. */
  private trees?: Trees;

  readonly optimizer: Policy['optimizer'] = {
    steps: 0,
    step: (settings) => {
      this.trees = undefined;
      this.optimizer.steps++;
      return this.python.call<number>('step', { settings });
    },
    reset: () => void (this.optimizer.steps = 0),
  };

  private constructor(
    private readonly python: TwinProcess,
    private readonly lora: TrainedWeights['lora'],
  ) {}

  /** `name` is a Hub id or a folder. */
  static async open(name: string, { lora, tensors }: TrainedWeights): Promise<Twin> {
    if (!lora) throw new InputError('The twin trains only an adapter. Set use_peft.');
    const python = new TwinProcess();
    await inTemporaryFolder(async (folder) => {
      await writeFiles(folder, [safetensorsFile(ADAPTER, tensors)]);
      await python.call('open', { name, adapter: join(folder, ADAPTER), scale: loraScale(lora) });
    });
    return new Twin(python, lora);
  }

  /** Drawing again for the same prompts, as with and without a grammar, runs only the tokens that differ. */
  async rollOut(requests: readonly RolloutRequest[], sampling: Sampling): Promise<Completion[]> {
    const { temperature, topK = 0, topP = 1, minP = 0, repetitionPenalty = 1, maxTokens } = sampling;
    if (temperature === 0 || topK > 0 || topP < 1 || minP > 0 || repetitionPenalty !== 1) {
      throw new InputError('The twin samples with a temperature alone.');
    }
    const drafts = requests.map((request) => new Draft(request, sampling));
    const prompts = [...new Set(requests.map(({ promptIds }) => promptIds))];
    const trains = prompts.length <= MOST_TREES_TO_TRAIN;
    for (let first = 0; first < prompts.length; first += WAVE) {
      const wave = new Set(prompts.slice(first, first + WAVE));
      let open = drafts.filter(({ request }) => wave.has(request.promptIds));
      const trees = await this.treesFor(
        open.map(({ request }) => request),
        trains ? maxTokens : 2 * maxTokens,
        trains,
      );
      while ((open = open.filter(({ room }) => room > 0)).length > 0) {
        const draws = open.map(({ request, ids, cursor }) => {
          const tree = trees.treeOf(request);
          return {
            tree,
            slot: trees.place(tree, ids).at(-1),
            allowed: listed(cursor?.allowed()),
            key: request.key,
            position: ids.length,
          };
        });
        await trees.grow();
        const drawn = await this.python.call<[number, number, number][]>('draw', { draws, temperature });
        open.forEach((draft, index) => {
          draft.append(...drawn[index]);
          draft.appendForced();
        });
      }
    }
    return drafts.map((draft) => draft.completion());
  }

  logprobs(sequences: readonly Sequence[], temperature = 1): Promise<TokenScores[]> {
    return this.score(sequences, temperature);
  }

  async accumulateGradients(
    sequences: readonly Sequence[],
    objective: Objective,
    temperature = 1,
  ): Promise<TokenScores[]> {
    const now = objective.readsLogprobs ? await this.score(sequences, temperature) : undefined;
    const slopes = sequences.map(({ completionIds }, i) =>
      objective.gradients(i, now?.[i].logprobs ?? new Float32Array(completionIds.length)),
    );
    if (this.optimizer.steps === 0) await this.python.call('reset');
    return this.score(sequences, temperature, (i, token) => [
      slopes[i].logprobs[token],
      slopes[i].entropies?.[token] ?? 0,
    ]);
  }

  keepReference(): never {
    throw new InputError('The twin keeps no reference policy. Set beta to 0.');
  }

  referenceLogprobs(): never {
    this.keepReference();
  }

  trainedWeights(): Promise<TrainedWeights> {
    return inTemporaryFolder(async (folder) => {
      await this.python.call('save', { path: join(folder, ADAPTER) });
      return { lora: this.lora, tensors: await readAll(await openSafetensors(await inputFile(join(folder, ADAPTER)))) };
    });
  }

  load(): never {
    throw new InputError('The twin cannot resume.');
  }

  optimizerState(): never {
    this.load();
  }

  loadOptimizerState(): never {
    this.load();
  }

  dispose(): void {
    this.python.close();
  }

  private async treesFor(
    members: readonly Pick<Sequence, 'promptIds'>[],
    room: number,
    trains: boolean,
  ): Promise<Trees> {
    const { trees } = this;
    if (trees && trees.trains === trains && members.every((member) => trees.has(member))) return trees;
    return (this.trees = await Trees.plant(this.python, members, room, trains));
  }

  private async score(
    sequences: readonly Sequence[],
    temperature: number,
    slopesAt?: (sequence: number, token: number) => number[],
  ): Promise<TokenScores[]> {
    const trees = await this.treesFor(
      sequences,
      Math.max(...sequences.map(({ completionIds }) => completionIds.length)),
      true,
    );
    const targets = sequences.flatMap((sequence, index) => {
      const { promptIds, completionIds, allowed } = sequence;
      const tokens = [...completionIds.keys()].filter((token) => !isForced(sequence, token));
      const tree = trees.treeOf(sequence);
      const slots = trees.place(tree, [...promptIds, ...completionIds.slice(0, tokens.at(-1) ?? 0)]);
      return tokens.map((token) => ({
        ...{ index, token, tree, slot: slots[promptIds.length + token - 1], id: completionIds[token] },
        ...{ allowed: listed(allowed?.[token]), slopes: slopesAt?.(index, token) },
      }));
    });
    await trees.grow();
    const scores = sequences.map(({ completionIds: { length } }) => ({
      logprobs: new Float32Array(length),
      entropies: new Float32Array(length),
    }));
    for (const tree of new Set(targets.map((target) => target.tree))) {
      const own = targets.filter((target) => target.tree === tree);
      const found = await this.python.call<number[][]>('score', { targets: own, temperature, trains: !!slopesAt });
      own.forEach(
        ({ index, token }, place) => ([scores[index].logprobs[token], scores[index].entropies[token]] = found[place]),
      );
    }
    return scores;
  }
}
