/** `rollout reward-quality`: how well each reward ranks labelled responses. */
import { parseOverride } from '../../runs/config/yaml.ts';
import { checkRewards } from '../../eval/reward-check.ts';
import { readLabelled } from '../../methods/rlpr/responses.ts';
import { withGpu } from '../gpu.ts';
import { inputFile } from '../input-file.ts';
import { describeNamed, resolveModel } from '../models.ts';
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
  if (judge !== undefined) await describeNamed(judge, {});
  const report = await withGpu((gpu) =>
    checkRewards({ labelled, model, judge, settings }, resolveModel, gpu, (done, total) =>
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
