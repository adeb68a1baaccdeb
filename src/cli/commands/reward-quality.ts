/** `rollout reward-quality`: how well each reward ranks labelled responses. */
import { checkRewards, readLabelled } from '../../methods/rlpr/reward-check.ts';
import { parseOverride } from '../../runs/config/yaml.ts';
import { settingsUnder } from '../../runs/generate.ts';
import { describeModel } from '../../runs/open-model.ts';
import { namedGpu } from '../gpu.ts';
import { usingGpu } from '../../gpu/device.ts';
import { inputFile } from '../input-file.ts';
import { openNamed, resolveModel } from '../models.ts';
import { printResult, say, showProgress } from '../terminal.ts';

export interface RewardQualityOptions {
  readonly responses: string;
  readonly model: string;
  readonly judge?: string;
  readonly set?: readonly string[];
  readonly json?: boolean;
}

export async function rewardQualityCommand(options: RewardQualityOptions): Promise<void> {
  const { model, judge, set = [] } = options;
  const settings = set.map(parseOverride);
  const labelled = await readLabelled(await inputFile(options.responses));
  if (judge !== undefined) await describeModel(judge, resolveModel);
  const config = await settingsUnder('rlpr', model, resolveModel, settings);
  const report = await usingGpu(namedGpu(config.device), (gpu) =>
    checkRewards({ labelled, model, judge, config }, openNamed, gpu, (done, total) =>
      showProgress(`scoring: ${done}/${total} questions`),
    ),
  );
  report.notices.forEach(say);
  if (options.json) return printResult(JSON.stringify(report));
  printResult(`Mean AUC within a question, over ${report.questions} questions and ${report.responses} responses:`);
  for (const { name, auc, interval } of report.rewards) {
    const range = interval ? `  (95%: ${interval.map((end) => end.toFixed(3)).join(' to ')})` : '';
    printResult(`${name.padEnd(12)}${auc.toFixed(3)}${range}`);
  }
}
