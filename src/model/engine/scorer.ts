/**
 * Log-probabilities of given sequences, and gradients of any loss of them.
 *
 * The sequences form a prefix tree, which is walked with the activations as a stack: a shared prefix runs forward once,
 * stays while the micro-batches under it run forward and backward, and then runs backward with all the gradient that
 * they sent to its keys and values. So the result does not depend on where the tree was cut.
 */
import type { TokenSet } from './grammar.ts';
import { isListed, type Head, type HeadQuery } from './head.ts';
import type { Prompt } from './image-rows.ts';
import type { Plan } from './plan.ts';
import { microBatches, pack, prefixTree, rowsIn, type MicroBatch, type Packing } from './prefix-tree.ts';
import type { Batch, Transformer } from './transformer.ts';

export interface Sequence extends Prompt {
  readonly completionIds: readonly number[];
  /**
   * Under a grammar, what each completion token could have been; it must follow from the tokens before it.
   * A token that had no alternative is *forced*: it is not scored, and reads as 0.
   */
  readonly allowed?: readonly TokenSet[];
}

/** One value for each completion token. */
export interface TokenScores {
  readonly logprobs: Float32Array;
  readonly entropies: Float32Array;
}

/** The loss's gradient with respect to each of a sequence's TokenScores. */
export interface TokenGradients {
  readonly logprobs: ArrayLike<number>;
  readonly entropies?: ArrayLike<number>;
}

export interface Objective {
  /** Whether `gradients` looks at its second argument. If so, the head runs twice. */
  readonly readsLogprobs: boolean;
  /** Called once a sequence, with the whole sequence's current log-probabilities if they were asked for. */
  gradients(sequence: number, logprobs: Float32Array): TokenGradients;
}

export function isForced({ allowed }: Sequence, token: number): boolean {
  return allowed?.[token].size === 1;
}

interface Query extends Omit<HeadQuery, 'targets'> {
  readonly targets: { readonly sequence: number; readonly token: number }[];
}

export class Scorer {
  constructor(
    private readonly transformer: Transformer,
    private readonly head: Head,
    private readonly plan: Plan,
  ) {}

  /** With an objective, its gradient is added to the weights'. */
  async run(
    sequences: readonly Sequence[],
    temperature: number,
    objective?: Objective,
    onProgress?: (done: number, total: number) => void,
  ): Promise<TokenScores[]> {
    const { transformer, head } = this;
    const scores = sequences.map(({ completionIds: { length } }) => ({
      logprobs: new Float32Array(length),
      entropies: new Float32Array(length),
    }));
    const gradients: TokenGradients[] = [];
    const inputs = transformer.images.place(sequences).map((sequence) => this.inputIds(sequence));
    const batches = microBatches(prefixTree(inputs), this.plan.rows);
    const total = rowsIn(batches);
    let done = 0;

    const scoreQueries = async (queries: readonly Query[], loss?: Objective): Promise<void> => {
      const weighted = queries.map((query) => ({
        ...query,
        targets: query.targets.map(({ sequence, token }) => {
          const own = loss && (gradients[sequence] ??= loss.gradients(sequence, scores[sequence].logprobs));
          const id = sequences[sequence].completionIds[token];
          return { id, weight: own?.logprobs[token] ?? 0, entropyWeight: own?.entropies?.[token] ?? 0 };
        }),
      }));
      const results = await head.score(weighted, temperature, transformer.output, loss && transformer.outputGradient);
      for (const [i, { sequence, token }] of queries.flatMap(({ targets }) => targets).entries()) {
        scores[sequence].logprobs[token] = results[2 * i];
        scores[sequence].entropies[token] = results[2 * i + 1];
      }
    };

    // Apart, so that those with a few ids to choose from need only those rows of the head.
    const runHead = async (queries: readonly Query[], loss?: Objective): Promise<void> => {
      for (const part of [queries.filter(isListed), queries.filter((query) => !isListed(query))]) {
        if (part.length > 0) await scoreQueries(part, loss);
      }
    };

    const visit = async ({ roots, under }: MicroBatch, firstRow: number): Promise<void> => {
      const packing = pack(roots, firstRow);
      const batch: Batch = { purpose: 'training', firstRow, firstToken: firstRow, rows: packing.ids.length };
      const queries = queriesOf(packing, sequences, inputs);
      transformer.setIds(firstRow, packing.ids);
      transformer.place(firstRow, packing);
      await transformer.forward(batch);
      if (!objective || objective.readsLogprobs) await runHead(queries);
      if (objective) transformer.clearGradients(batch);
      for (const child of under) await visit(child, firstRow + batch.rows);
      if (objective) {
        // By now every sequence through this batch has been scored from end to end.
        await runHead(queries, objective);
        if (under.length > 0) transformer.place(firstRow, packing);
        await transformer.backward(batch, packing.ids);
      }
      onProgress?.((done += batch.rows), total);
    };

    for (const batch of batches) await visit(batch, 0);
    return scores;
  }

  /** The tokens that have to be run: everything before the last one that is scored. */
  private inputIds(sequence: Sequence): number[] {
    const { promptIds, completionIds } = sequence;
    const length = promptIds.length + completionIds.length;
    if (promptIds.length === 0 || length > this.plan.sequenceLength) {
      throw new RangeError(
        `A sequence needs a prompt and at most ${this.plan.sequenceLength} tokens; this one has ${length}`,
      );
    }
    const last = completionIds.findLastIndex((_, token) => !isForced(sequence, token));
    return last < 0 ? [] : [...promptIds, ...completionIds.slice(0, last)];
  }
}

function queriesOf(
  { nodes }: Packing,
  sequences: readonly Sequence[],
  inputs: readonly (readonly number[])[],
): Query[] {
  const byRow = new Map<number, Query>();
  for (const { node, firstSlot } of nodes) {
    for (const member of node.members) {
      const sequence = sequences[member];
      const firstPredicting = sequence.promptIds.length - 1;
      const end = Math.min(node.position + node.ids.length, inputs[member].length);
      for (let position = Math.max(node.position, firstPredicting); position < end; position++) {
        const token = position - firstPredicting;
        if (isForced(sequence, token)) continue;
        const row = firstSlot + position - node.position;
        const allowed = sequence.allowed?.[token];
        const query = byRow.get(row) ?? { row, allowed, targets: [] };
        if (query.allowed?.size !== allowed?.size) throw new Error('Sequences with one prefix allow different tokens');
        query.targets.push({ sequence: member, token });
        byRow.set(row, query);
      }
    }
  }
  return [...byRow.values()];
}
