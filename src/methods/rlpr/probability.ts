/** The reward `probability`: the policy's probability of the reference answer, after a rollout's own reasoning. */
import { InputError } from '../../base/errors.ts';
import { mean } from '../../base/statistics.ts';
import { scan, type Splits } from '../../data/dataset.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { Reward, RewardInputs } from '../../rewards/reward.ts';
import { knownRewards } from '../../rewards/score.ts';
import type { Group } from '../../tasks/task.ts';
import { leadIn } from '../../tasks/think-answer.ts';
import { Baselines, type Question } from './baselines.ts';
import type { RlprConfig } from './config.ts';
import { afterReasoning, aggregate, piecesOf, readProbes, withImagesOf } from './probe.ts';

/** For the closing tag, and for a reply whose text takes more tokens afresh than it was written with. */
const SPARE_TOKENS = 16;

async function survey(data: Splits, tokenizer: Tokenizer): Promise<{ longest: number; several: number }> {
  let [longest, several] = [0, 0];
  for (const dataset of [data.train, data.heldOut]) {
    for await (const { answers } of scan(dataset)) {
      if (answers.length === 0)
        throw new InputError(`${dataset.name}: the reward probability needs a reference answer in every row.`);
      longest = Math.max(longest, tokenizer.encode(` ${answers[0]}`).length);
      if (answers.length > 1) several++;
    }
  }
  return { longest, several };
}

/** `raw` is undefined for a reply that cannot be scored, and `baseline` without debiasing. */
export function debiased(raw: number | undefined, baseline: number | undefined): number {
  if (raw === undefined) return 0;
  return baseline === undefined ? raw : Math.max(0, raw - baseline);
}

export async function probabilityReward(config: RlprConfig, { task, data, tokenizer }: RewardInputs): Promise<Reward> {
  const { rlpr_format_mode: mode } = config;
  if (task.formatKey && leadIn(mode, task.exampleReply(['?'], [])) === undefined) {
    throw new InputError(
      `The reward probability needs one answer between <answer> tags, as rlpr_format_mode ${mode} has it. Choose another ${task.formatKey}.`,
    );
  }
  const baselines = new Baselines(config, tokenizer);
  const { longest, several } = await survey(data, tokenizer);

  function questionOf(group: Group): Question {
    const { row, images } = group;
    const prompt = tokenizer.chatText(task.messages(row));
    const withImages: Question['withImages'] = (probe) =>
      images ? withImagesOf(group, tokenizer.encode(prompt), probe) : probe;
    return { prompt, reference: row.answers[0], imageIds: (images && row.images) ?? [], withImages };
  }

  const notice = `${data.train.name}: ${several} rows have several right answers. The first is the reference; accuracy accepts any.`;
  return {
    notices: several > 0 ? [notice] : [],
    scoredTokens: longest + SPARE_TOKENS,
    memory: baselines,
    async score(groups, context) {
      const questions = groups.map(questionOf);
      const starts = config.rlpr_debias ? await baselines.of(questions, context) : [];
      const probes = groups.map(({ rollouts }, group) => {
        const { prompt, reference, withImages } = questions[group];
        return rollouts.map(({ text }) => withImages(afterReasoning(tokenizer, config, prompt, text, reference)));
      });
      const read = await readProbes(probes.flat(), context.maxTokens, (sequences) => context.logprobs(sequences));
      let next = 0;
      const marked = probes.map((own, group) =>
        own.map((probe) => {
          const [logprobs, baseline] = [read[next++], starts.at(group)];
          const raw = logprobs && aggregate(config.rlpr_aggregation, logprobs);
          const pieces = probe && logprobs && piecesOf(probe, logprobs);
          return { raw, baseline, value: debiased(raw, baseline), pieces };
        }),
      );
      const all = marked.flat();
      const meanOf = (part: 'raw' | 'baseline' | 'value'): number =>
        mean(knownRewards(all.map((each) => each[part] ?? NaN)));
      return {
        values: marked.map((group) => group.map(({ value }) => value)),
        probed: marked.map((group) => group.map(({ pieces }) => pieces)),
        metrics: {
          rlpr_raw: meanOf('raw'),
          rlpr_baseline: meanOf('baseline'),
          rlpr_debiased: meanOf('value'),
          rlpr_unscored_ratio: mean(all.map(({ raw }) => Number(raw === undefined))),
        },
      };
    },
  };
}
