/** `rollout score`: a line of rewards for each line of completions. */
import { InputError } from '../../base/errors.ts';
import { isMapping } from '../../config/fields.ts';
import { answersOf, isKnownColumn, promptIn } from '../../data/columns.ts';
import { readJsonl } from '../../data/json.ts';
import { dataNeeds, methodOf, taskFor } from '../../methods/registry.ts';
import { customScorers, rewardInputs } from '../../rewards/custom.ts';
import { readsOneText } from '../../rewards/stock/kinds.ts';
import { stockRule } from '../../rewards/stock/rules.ts';
import { withFiles } from '../../runs/config/files.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { configLayers, requireConfig, type ConfigOptions } from '../config-options.ts';
import { inputFile } from '../input-file.ts';
import { rewardStarter, type RewardOptions } from '../rewards.ts';
import { printResult, say } from '../terminal.ts';

export interface ScoreOptions extends ConfigOptions, RewardOptions {
  readonly completions: string;
}

export async function score(options: ScoreOptions): Promise<void> {
  requireConfig(options);
  // The weights play no part here, and would only disagree with an override that names other rewards.
  const unweighted = { source: 'rollout score', values: { reward_weights: null } };
  const layers = [...(await configLayers(options)), unweighted];
  const base = resolveConfig(layers);
  base.notices.forEach(say);
  const unpaid = methodOf(base.config).whyUnpaid?.(base.config);
  if (unpaid) say(`These are the rewards of reward_funcs. Training pays others: ${unpaid}.`);
  const startReward = rewardStarter(options);

  for await (const record of readJsonl(await inputFile(options.completions))) {
    const { completion, source, answer, answers = answer, row: columns = record.fields } = record.fields;
    if (typeof completion !== 'string') throw new InputError(`${record.place}: "completion" must be text.`);
    if (!isMapping(columns)) throw new InputError(`${record.place}: "row" must be an object.`);
    const values = Object.fromEntries(
      Object.entries(record.fields).filter(([key]) => key !== 'row' && !isKnownColumn(key)),
    );
    const overrides = { source: record.place, values };
    const { config } = Object.keys(values).length > 0 ? resolveConfig([...layers, overrides]) : base;
    // Training on a row with no right answer is a mistake, but scoring one is well defined.
    const hasNone = Array.isArray(answers)
      ? answers.length === 0
      : answers == null && methodOf(config).answersAreOptional;
    const row = {
      ...promptIn(record, dataNeeds(config).prefersPrompt),
      answers: hasNone ? [] : answersOf(record),
      source: typeof source === 'string' ? source : undefined,
    };
    await prepareToMatch(row.answers);
    const task = taskFor(config);
    const scores = task.score({ text: completion }, row);
    const reply = {
      text: completion,
      truncated: false,
      completionIds: [],
      lossMask: [],
      logprobs: [],
      meanEntropy: NaN,
    };
    for (const name of config.reward_funcs.filter(readsOneText))
      scores[name] = Number(stockRule(name, config, task)(reply, { row, promptIds: [], rollouts: [reply] }));
    const inputs = rewardInputs(task, { ...row, columns }, [{ text: completion }]);
    for (const [name, scorer] of await customScorers(await withFiles(config, inputFile), startReward))
      [scores[name]] = await scorer(inputs);
    // One that needs a model, its tokens or a group has no value.
    printResult(JSON.stringify(Object.fromEntries(config.reward_funcs.map((name) => [name, scores[name] ?? null]))));
  }
}
