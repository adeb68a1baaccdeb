/**
 * `rollout train` on the PyTorch back end, for finding a recipe on a CPU. It writes the logs, and an adapter every `save_steps`
 * steps: `warm-up-N` and `checkpoint-N`. Each can be scored, or named as `init_weights_from`. It cannot resume.
 */
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { textFile } from '../../src/base/bytes.ts';
import { InputError } from '../../src/base/errors.ts';
import { configLayers } from '../../src/cli/config-options.ts';
import { namesIn, writeFiles } from '../../src/cli/folder.ts';
import { stepReport, threeDigits } from '../../src/cli/step-report.ts';
import { say } from '../../src/cli/terminal.ts';
import { isPresetName } from '../../src/config/presets.ts';
import { adapterFiles } from '../../src/model/export.ts';
import { resolveConfig } from '../../src/runs/config/resolve.ts';
import { configToYaml } from '../../src/runs/config/yaml.ts';
import { CONFIG_FILE, METRICS_FILE, WARM_UP_FILE } from '../../src/runs/folder/logs.ts';
import { trainedWithFile } from '../../src/runs/folder/trained-with.ts';
import { pyTorchRun } from './run.ts';

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: { preset: text, config: text, output: text, set: { ...text, multiple: true } },
});
const { output, preset } = values;
if (preset !== undefined && !isPresetName(preset)) throw new InputError(`There is no preset ${preset}.`);
if (!output || (await namesIn(output)).length > 0)
  throw new InputError('Give --output, a folder that is new or empty.');
const { config } = resolveConfig(await configLayers({ ...values, preset, set: values.set ?? [] }));
const { model, policy, parts, loop } = await pyTorchRun(config);
await writeFiles(output, [textFile(CONFIG_FILE, configToYaml(config))]);

for await (const event of loop.events()) {
  if (event.type === 'notice') say(event.text);
  if (event.type !== 'warm-up' && event.type !== 'step') continue;
  const { step } = event;
  const [log, folder, last, metrics] =
    event.type === 'step'
      ? [METRICS_FILE, 'checkpoint', parts.schedule.totalSteps, event.metrics]
      : [WARM_UP_FILE, 'warm-up', config.sft_steps, { loss: event.loss, grad_norm: event.gradNorm }];
  await appendFile(join(output, log), `${JSON.stringify({ step, ...metrics })}\n`);
  (event.type === 'step'
    ? stepReport(event, last)
    : [`warm-up ${step}/${last}  loss ${threeDigits(event.loss)}`]
  ).forEach(say);
  if (step % config.save_steps !== 0 && step !== last) continue;
  const trainedWith = trainedWithFile({ config, step: loop.step, ...parts.method.briefing });
  await writeFiles(join(output, `${folder}-${step}`), [
    ...(await adapterFiles(model, await policy.trainedWeights())),
    trainedWith,
  ]);
}
policy.dispose();
