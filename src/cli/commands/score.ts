/** `rollout score`: a line of rewards for each line of completions. */
import { InputError } from '../../base/errors.ts';
import { answersOf, isKnownColumn } from '../../data/columns.ts';
import { readJsonl } from '../../data/json.ts';
import { describerFor, scoreCompletion } from '../../methods/registry.ts';
import { paysFunctions } from '../../methods/rosa/config.ts';
import { customScorer, rewardInput } from '../../rewards/custom.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { prepareToMatch } from '../../tasks/matching/match.ts';
import { configLayers, type ConfigOptions } from '../config-options.ts';
import { inputFile } from '../input-file.ts';
import { rewardStarter, withRewardFiles, type RewardOptions } from '../rewards.ts';
import { printResult, say } from '../terminal.ts';

export interface ScoreOptions extends ConfigOptions, RewardOptions {
  readonly completions: string;
}

export async function score(options: ScoreOptions): Promise<void> {
  // The weights play no part here, and would only disagree with an override that names other rewards.
  const unweighted = { source: 'rollout score', values: { reward_weights: null } };
  const layers = [...(await configLayers(options)), unweighted];
  const base = resolveConfig(layers);
  base.notices.forEach(say);
  if (!paysFunctions(base.config)) {
    say(`These are the rewards of reward_funcs. Training pays others: rosa_rewards is ${base.config.rosa_rewards}.`);
  }
  const startReward = rewardStarter(options);

  for await (const record of readJsonl(await inputFile(options.completions))) {
    const { completion, source, answers, problem, question } = record.fields;
    if (typeof completion !== 'string') throw new InputError(`${record.place}: "completion" must be text.`);
    const values = Object.fromEntries(Object.entries(record.fields).filter(([key]) => !isKnownColumn(key)));
    const overrides = { source: record.place, values };
    const { config } = Object.keys(values).length > 0 ? resolveConfig([...layers, overrides]) : base;
    const input = {
      completion,
      problem: [question, problem].find((text) => typeof text === 'string') ?? '',
      // Training on a case with no right answer is a mistake, but scoring one is well defined.
      answers: Array.isArray(answers) && answers.length === 0 ? [] : answersOf(record),
      source: typeof source === 'string' ? source : undefined,
    };
    await prepareToMatch(input.answers);
    const scorer = await customScorer(await withRewardFiles(config), startReward);
    const own = await scorer?.(rewardInput(describerFor(config), input, { text: completion, truncated: false }));
    printResult(JSON.stringify({ ...scoreCompletion(config, input), ...own }));
  }
}
