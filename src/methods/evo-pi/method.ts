/**
 * Evo-PI, after "Evo-PI: Aligning Medical Reasoning via Evolving Principle-Guided Supervision" (Zheng et al., ACL 2026): a
 * frozen judge pays reasoning for following a bank of principles, and between rounds an editor revises the bank in the
 * light of the policy's failures.
 *
 * The paper's code was not available, so the rewards, prompts, files and rules of revision are our own design.
 */
import { IMAGE_MARK } from '../../base/image-file.ts';
import { mean } from '../../base/statistics.ts';
import { departures } from '../../config/departures.ts';
import { usesPrinciples } from './config.ts';
import { PRINCIPLES_VERSION } from './principles.ts';
import type { TrainConfig } from '../../config/keys.ts';
import type { Row, Splits } from '../../data/dataset.ts';
import type { Tokenizer } from '../../model/types.ts';
import type { Group, Method, Metrics, Score } from '../../rl/method.ts';
import { rewardMetrics, weightedSum } from '../reward-sum.ts';
import { goldByRule } from '../rlpr/format.ts';
import { guessingReply } from '../rlpr/method.ts';
import { judgeTraces } from './adherence.ts';
import { Evolution } from './evolution.ts';
import { shortened } from './ledger.ts';
import { modalitiesIn, modalityOf, startingBanks } from './modalities.ts';
import type { Failure } from './officers.ts';
import { blindGuesser } from './question-only.ts';
import { askEvoPi, plainGold, readReply, ruleRewards, withThinkTags, type Reading } from './reply.ts';
import { appoint, type StaffInputs } from './staff.ts';

export interface EvoPiInputs extends StaffInputs {
  readonly data: Splits;
  readonly tokenizer: Tokenizer;
}

interface ReadRollout extends Reading {
  readonly row: Row;
  readonly modality: string;
  readonly question: string;
  readonly customRewards?: Score['rewards'];
}

/** `principles` is NaN where no judge has spoken. */
export function scoreOf(config: TrainConfig, reading: Reading, principles: number, own?: Score['rewards']): Score {
  const values: Score['rewards'] = { ...own, ...ruleRewards(reading), principles };
  const rewards = Object.fromEntries(config.reward_funcs.map((name) => [name, values[name] ?? NaN]));
  return { rewards, reward: weightedSum(config.reward_funcs, rewards, config.reward_weights) };
}

export function exampleOf(config: TrainConfig, answer: string): string[] {
  return guessingReply(withThinkTags(config), plainGold(answer));
}

function readAll(config: TrainConfig, groups: readonly Group[]): ReadRollout[][] {
  return groups.map(({ row, rollouts }) => {
    const about = { row, modality: modalityOf(config, row), question: row.problem.replaceAll(IMAGE_MARK, '').trim() };
    return rollouts.map(({ text, customRewards }) => ({ ...about, ...readReply(text, row.answers), customRewards }));
  });
}

function ruleMetrics(read: readonly ReadRollout[]): Metrics {
  const rewards = read.map(ruleRewards);
  return {
    accuracy: mean(rewards.map(({ accuracy }) => accuracy)),
    format_rate: mean(rewards.map(({ format }) => format)),
  };
}

/** One for each group that has any, so that the editor sees many questions. */
function failuresOf(groups: readonly ReadRollout[][], modality: string): Failure[] {
  return groups.flatMap((group) => {
    const failed = group.find((each) => each.gold < 0 && each.modality === modality);
    return failed ? shortened({ ...failed, reference: plainGold(failed.row.answers[0]) }) : [];
  });
}

export async function createEvoPi(config: TrainConfig, inputs: EvoPiInputs): Promise<Method> {
  const asking = askEvoPi(config);
  const modalities = await modalitiesIn(config, inputs.data);
  const blindGuess = await blindGuesser(inputs.data);
  const start = usesPrinciples(config) ? startingBanks(config, modalities) : undefined;
  const evolution = start && new Evolution(config, start.banks);
  const staff = evolution && (await appoint(config, inputs, (role, usage) => evolution.countUsage(role, usage)));
  if (staff) evolution.employ(staff);

  return {
    briefing: { systemPrompt: asking.systemPrompt, labels: [] },
    notices: [...departures(config).map(({ text }) => text), ...(start?.notices ?? [])],
    messages: (row) => asking.messages(row),
    grammar: asking.grammar(inputs.tokenizer),
    warmUpTarget: (row) => (row.completion ? [row.completion] : exampleOf(config, row.answers[0])),
    memory: evolution,
    rounds: evolution,
    adjust: ({ evo_principles: wanted }) => void (wanted && evolution?.edit(wanted)),
    settings: () => (evolution ? { evo_principles: { version: PRINCIPLES_VERSION, banks: evolution.banks } } : {}),

    async score(groups, { round: refill = 0 }, scoring) {
      const grouped = readAll(config, groups);
      const read = grouped.flat();
      const traces = read.map((each) => ({ ...each, bank: modalities.indexOf(each.modality) }));
      const judged = staff && (await judgeTraces(staff.judge, evolution.banks, traces, scoring));
      const ledgers = judged?.tallies.map((tallies, bank) => ({
        tallies,
        failures: failuresOf(grouped, modalities[bank]),
      }));
      if (ledgers) evolution?.note(ledgers, refill > 0);

      const scores = read.map((each, i) => scoreOf(config, each, judged?.scores[i] ?? NaN, each.customRewards));
      const logName = (name: string): string => (name in config.custom_rewards ? name : `${name}_reward`);
      const metrics = {
        ...rewardMetrics(config.reward_funcs, scores, logName),
        ...ruleMetrics(read),
        ...(evolution && { round: evolution.round }),
        ...judged?.metrics,
      };
      return { scores: grouped.map(({ length }) => scores.splice(0, length)), metrics, notices: judged?.notices };
    },

    // The judge is not asked: its scores are not comparable between rounds, and no held-out text leaves the machine.
    evaluate(groups) {
      const read = readAll(config, groups).flat();
      const byModality = modalities.map((name) => {
        const { accuracy } = ruleMetrics(read.filter(({ modality }) => modality === name));
        return [`accuracy/${name}`, accuracy] as const;
      });
      const blind = mean(groups.map(({ row }) => Number(goldByRule(blindGuess(row), row.answers.map(plainGold)) >= 0)));
      return {
        metrics: { ...ruleMetrics(read), ...Object.fromEntries(byModality), question_only_accuracy: blind },
        detail: { cases: groups.length },
      };
    },
  };
}
