/** The reward `principles`, the rounds that revise them, and the held-out baselines. */
import { IMAGE_MARK } from '../../base/image-file.ts';
import { mean } from '../../base/statistics.ts';
import { scan, type Row, type Splits } from '../../data/dataset.ts';
import type { Reward, RewardInputs } from '../../rewards/reward.ts';
import type { Hooks } from '../../rl/hooks.ts';
import { referenceIndex } from '../../tasks/matching/answers.ts';
import type { Evaluation, Group } from '../../tasks/task.ts';
import { judgeTraces } from './adherence.ts';
import { usesPrinciples, type EvoPiConfig } from './config.ts';
import { Evolution } from './evolution.ts';
import { openJudgeAndEditor } from './judge-and-editor.ts';
import { shortened } from './ledger.ts';
import { modalitiesIn, modalityOf, startingBanks } from './modalities.ts';
import { PRINCIPLES_VERSION } from './principles.ts';
import type { Failure, JudgePrinciples } from './questions.ts';
import { plainReference, readReply, type Reading } from './reply.ts';

interface ReadRollout extends Reading {
  readonly row: Row;
  readonly modality: string;
  readonly question: string;
}

function readAll(config: EvoPiConfig, groups: readonly Group[]): ReadRollout[][] {
  return groups.map(({ row, rollouts }) => {
    const about = { row, modality: modalityOf(config, row), question: row.problem.replaceAll(IMAGE_MARK, '').trim() };
    return rollouts.map(({ text }) => ({ ...about, ...readReply(text, row.answers) }));
  });
}

/** One for each group that has any, so that the editor sees many questions. */
function failuresOf(groups: readonly ReadRollout[][], modality: string): Failure[] {
  return groups.flatMap((group) => {
    const failed = group.find((each) => each.gold < 0 && each.modality === modality);
    return failed ? shortened({ ...failed, reference: plainReference(failed.row.answers[0]) }) : [];
  });
}

function principlesReward(
  config: EvoPiConfig,
  modalities: readonly string[],
  evolution: Evolution,
  judge: JudgePrinciples,
): Reward {
  return {
    // Its scores are not comparable between rounds, and no held-out text leaves the machine.
    isForTrainingOnly: true,
    async score(groups, context) {
      const grouped = readAll(config, groups);
      const traces = grouped.flat().map((each) => ({ ...each, bank: modalities.indexOf(each.modality) }));
      const { scores, tallies, metrics, notices } = await judgeTraces(judge, evolution.banks, traces, context);
      const ledgers = tallies.map((own, bank) => ({ tallies: own, failures: failuresOf(grouped, modalities[bank]) }));
      evolution.note(ledgers, Boolean(context.position?.refill));
      const left = [...scores];
      return {
        values: grouped.map(({ length }) => left.splice(0, length)),
        metrics: { round: evolution.round, ...metrics },
        notices,
      };
    },
  };
}

export async function evoPiHooks(config: EvoPiConfig, inputs: RewardInputs): Promise<Hooks<EvoPiConfig>> {
  const modalities = await modalitiesIn(config, inputs.data);
  const blindGuess = await blindGuesser(inputs.data);

  function evaluate(groups: readonly Group[]): Evaluation {
    const read = readAll(config, groups).flat();
    const accuracyOf = (name: string): number =>
      mean(read.flatMap(({ modality, gold }) => (modality === name ? Number(gold >= 0) : [])));
    const blind = groups.map(({ row }) =>
      Number(referenceIndex(blindGuess(row), row.answers.map(plainReference)) >= 0),
    );
    const byModality = Object.fromEntries(modalities.map((name) => [`accuracy/${name}`, accuracyOf(name)]));
    return { metrics: { ...byModality, question_only_accuracy: mean(blind) } };
  }
  if (!usesPrinciples(config)) return { evaluate };

  const { banks, notices } = startingBanks(config, modalities);
  const models = await openJudgeAndEditor(config, inputs, (role, usage) => evolution.countUsage(role, usage));
  const evolution: Evolution = new Evolution(config, banks, models);
  return {
    notices,
    rewards: { principles: principlesReward(config, modalities, evolution, models.judge) },
    evaluate,
    memory: evolution,
    rounds: evolution,
    adjust: ({ evo_principles: wanted }) => void (wanted && evolution.edit(wanted)),
    settings: () => ({ evo_principles: { version: PRINCIPLES_VERSION, banks: evolution.banks } }),
  };
}

type Counts = Map<string, number>;

/** The first of those that tie. */
function commonest(counts: Counts = new Map()): string | undefined {
  return [...counts].sort(([, a], [, b]) => b - a).at(0)?.[0];
}

/** What can be answered without looking: the training rows' commonest answer to the same question, or else to any. */
async function blindGuesser({ train, heldOut }: Splits): Promise<(row: Row) => string> {
  const byQuestion = new Map<string, Counts>();
  for await (const { problem } of scan(heldOut)) byQuestion.set(problem, new Map());
  const overall: Counts = new Map();
  for await (const { problem, answers } of scan(train)) {
    const answer = plainReference(answers[0]).toLowerCase();
    for (const counts of [overall, byQuestion.get(problem)]) counts?.set(answer, (counts.get(answer) ?? 0) + 1);
  }
  const fallback = commonest(overall) ?? '';
  return ({ problem }) => commonest(byQuestion.get(problem)) ?? fallback;
}
