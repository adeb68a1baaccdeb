/**
 * RLPR, after "RLPR: Extrapolating RLVR to General Domains without Verifiers" (Yu et al., arXiv 2506.18254): a rollout is
 * paid the probability that the policy gives to the reference answer after the rollout's own reasoning.
 *
 * It departs from the paper's code in these ways. Scores are not rounded to bfloat16. The length limit is tested for
 * each sequence. Baselines are worked out when first needed, from a kept copy of the starting weights. The prompts are
 * our own words. The grammar and the warm-up are additions. Its filter is the loop's: see rl/filter.ts.
 */
import { mean } from '../../base/statistics.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { scan, type Splits } from '../../data/dataset.ts';
import type { Tokenizer } from '../../model/types.ts';
import { knownRewards } from '../../rl/advantages.ts';
import type { Group, Method, Metrics, Score, Scoring } from '../../rl/method.ts';
import { rewardMetrics } from '../reward-sum.ts';
import { askRlpr, replyPieces } from './ask.ts';
import { Baselines, type Question } from './baselines.ts';
import { describeReply, isRepetitive } from './format.ts';
import { afterReasoning, aggregate, piecesOf, readProbes, withImagesOf, type Probe } from './probe.ts';
import { scoreOf, type Evidence } from './rewards.ts';

interface Marked extends Evidence {
  readonly score: Score;
}

/** For the closing tag, and for a reply whose text takes more tokens afresh than it was written with. */
const SPARE_TOKENS = 16;

/** Its reasoning names an answer, so that after a warm-up on such replies, a group's rewards differ. */
export function guessingReply(config: TrainConfig, answer: string): string[] {
  return replyPieces(config, `I think that it is ${answer}.`, answer);
}

async function survey(data: Splits, tokenizer: Tokenizer): Promise<{ longest: number; severalGolds: number }> {
  let [longest, severalGolds] = [0, 0];
  for (const dataset of [data.train, data.heldOut]) {
    for await (const { answers } of scan(dataset)) {
      longest = Math.max(longest, tokenizer.encode(` ${answers[0]}`).length);
      if (answers.length > 1) severalGolds++;
    }
  }
  return { longest, severalGolds };
}

function metricsOf(config: TrainConfig, marked: readonly Marked[]): Metrics {
  const describe = describeReply(config.rlpr_format_mode);
  const readings = marked.map(({ text, golds }) => describe(text, { answers: golds }));
  const known = (value: (each: Marked) => number | undefined): number =>
    mean(knownRewards(marked.map((each) => value(each) ?? NaN)));
  return {
    accuracy: mean(readings.map(({ answers }) => Number(answers.some(({ correct }) => correct)))),
    format_rate: mean(readings.map(({ valid }) => Number(valid))),
    rlpr_raw: known(({ raw }) => raw),
    rlpr_baseline: known(({ baseline }) => baseline),
    rlpr_debiased: known(({ score }) => score.rewards.probability),
    rlpr_unscored_ratio: known(({ raw }) => Number(raw === undefined)),
    rlpr_repetitive_ratio: known(({ text }) => Number(isRepetitive(text))),
  };
}

export async function createRlpr(config: TrainConfig, data: Splits, tokenizer: Tokenizer): Promise<Method> {
  const asking = askRlpr(config);
  const baselines = new Baselines(config, tokenizer);
  const isPaid = config.reward_funcs.includes('probability');
  const { longest, severalGolds } = await survey(data, tokenizer);

  function questionOf(group: Group): Question {
    const { row, images } = group;
    const prompt = tokenizer.chatText(asking.messages(row));
    const into = (probe: Probe | undefined): Probe | undefined => withImagesOf(group, tokenizer.encode(prompt), probe);
    return { prompt, reference: row.answers[0], shown: images && { ids: row.images ?? [], into } };
  }

  async function mark(groups: readonly Group[], scoring: Scoring): Promise<Marked[][]> {
    const questions = groups.map(questionOf);
    const starts = isPaid && config.rlpr_debias ? await baselines.of(questions, scoring) : [];
    const probes = groups.flatMap(({ rollouts }, group) => {
      const { prompt, reference, shown } = questions[group];
      return rollouts.map(({ text }) => {
        const probe = isPaid ? afterReasoning(tokenizer, config, prompt, text, reference) : undefined;
        return shown ? shown.into(probe) : probe;
      });
    });
    const read = await readProbes(probes, scoring.maxTokens, (sequences) => scoring.logprobs(sequences));
    let next = 0;
    return groups.map(({ row, rollouts }, group) =>
      rollouts.map(({ text, customRewards }) => {
        const [probe, logprobs] = [probes[next], read[next++]];
        const raw = isPaid ? logprobs && aggregate(config.rlpr_aggregation, logprobs) : NaN;
        const evidence = { text, golds: row.answers, raw, baseline: starts.at(group), customRewards };
        const probed = probe && logprobs && piecesOf(probe, logprobs);
        return { ...evidence, score: { ...scoreOf(config, evidence), probed } };
      }),
    );
  }

  return {
    briefing: { systemPrompt: asking.systemPrompt, labels: [] },
    notices:
      severalGolds > 0 && isPaid
        ? [
            `${data.train.name}: ${severalGolds} rows have several right answers. The first is the reference; accuracy accepts any.`,
          ]
        : [],
    messages: (row) => asking.messages(row),
    grammar: asking.grammar(tokenizer),
    warmUpTarget: (row) => (row.completion ? [row.completion] : guessingReply(config, row.answers[0])),
    scoredTokens: longest + SPARE_TOKENS,
    memory: baselines,
    async score(groups, _, scoring) {
      const marked = await mark(groups, scoring);
      const scores = marked.map((group) => group.map(({ score }) => score));
      const logName = (name: string): string => (name in config.custom_rewards ? name : `${name}_reward`);
      return {
        scores,
        metrics: { ...rewardMetrics(config.reward_funcs, scores.flat(), logName), ...metricsOf(config, marked.flat()) },
      };
    },
    async evaluate(groups, scoring) {
      const marked = (await mark(groups, scoring)).flat();
      const reward = mean(knownRewards(marked.map(({ score }) => score.reward)));
      return { metrics: { reward, ...metricsOf(config, marked) }, detail: { cases: groups.length } };
    },
  };
}
