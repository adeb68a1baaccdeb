/** The folder that goes on with a run in TRL. Its Python is python/cluster, unchanged: a user's text is only ever data. */
import { inFolder, textFile, type OutputFile } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { Random } from '../../base/random.ts';
import { scan, type Row, type Splits } from '../../data/dataset.ts';
import { rulesOf } from '../../data/keys.ts';
import { dataNeeds, departures, methodOf, taskFor, type TrainConfig } from '../../methods/registry.ts';
import { mergedFiles } from '../../model/export.ts';
import { STREAM } from '../../rl/schedule.ts';
import { configToYaml } from '../config/yaml.ts';
import { dataDigest } from '../folder/data-digest.ts';
import { CONFIG_FILE } from '../folder/logs.ts';
import type { Host, SavedRun } from '../host.ts';
import type { OpenedModel } from '../open-model.ts';
import { checkSameData } from '../resume.ts';
import { openSplits } from '../splits.ts';
import { codeBlock, inlineCode, paragraphs } from './markdown.ts';
import { cardedWeights, MODEL_CARD_FILE } from './model-card.ts';
import { parquetFile, type Posed } from './parquet.ts';
import { trlConfig, trlObstacle, trlOmissions, visionRefusal } from './trl-compatibility.ts';

const INSTALL_COMMAND = 'pip install -r requirements.txt';

function launchCommand(hardware: 'gpus' | 'machines' | 'cpu', flags = ''): string {
  return `accelerate launch --config_file accelerate/${hardware}.yaml ${flags}train.py`;
}

function clusterGuide(config: TrainConfig): string {
  const exported = trlConfig(config);
  const scripts = Object.keys(exported.custom_rewards).map(inlineCode);
  return paragraphs(
    '# Continue on a cluster',
    `This folder goes on with a Rollout Studio run of ${inlineCode(config.model_name_or_path)} in TRL's ` +
      '`GRPOTrainer`. It needs Python 3.12 or newer. `weights/README.md` is the model card, with the prompt.',
    codeBlock('sh', [INSTALL_COMMAND, launchCommand('gpus', '--num_processes 4 ')].join('\n')),
    'To try it with two processes and no GPU:',
    codeBlock('sh', `${launchCommand('cpu')} --set max_steps=2 --output trial`),
    'On several machines, keep this folder on a disk that they share, and run this on each with its own rank:',
    codeBlock('sh', launchCommand('machines', '--machine_rank 0 --main_process_ip FIRST_MACHINE ')),
    '## Options',
    [
      '- `--set KEY=VALUE` changes a training or reward key of `config.yaml`, or any key of `GRPOConfig`. The prompts are fixed.',
      '- `--model NAME` trains another model, such as a bigger one, from a Hub id or a folder. The exported weights fit',
      '  only their own, so it starts afresh, with a supervised warm-up of `sft_steps` steps.',
      '- `--output FOLDER` is `output` by default, and `--resume` goes on from the latest checkpoint in it.',
    ].join('\n'),
    'Batch sizes are for each process, so four processes take four times the rollouts a step.',
    '## Rewards',
    '`reward_funcs` lists them. One in Python goes in `studio/own_rewards.py`.',
    scripts.length > 0 &&
      `The JavaScript of ${scripts.join(', ')} is under \`custom_rewards\` in \`config.yaml\`. Training runs it in QuickJS, with no network or files.`,
    ...departures(exported).map(
      ({ url }) =>
        `Prompts, reference answers and replies are sent to ${inlineCode(url)} for the judge. It gets \`JUDGE_API_KEY\` if \`JUDGE_BASE_URL\` is that address.`,
    ),
    '## Back to the studio',
    'Drop `output/final` on the page, or name it in `rollout eval --model`. It carries its prompt and its config.',
    '## What stayed behind',
    trlOmissions(config)
      .map((text) => `- ${text}`)
      .join('\n'),
  );
}

async function dataFiles(config: TrainConfig, model: OpenedModel, data: Splits): Promise<OutputFile[]> {
  const task = taskFor(config, model.trainedWith);
  const warmingUp = taskFor({ ...config, sft_steps: 1 });
  // A run that had no warm-up may have rows that allow none, and can still go on with its own weights.
  const teacher = await (warmingUp.prepare?.(data, model.base.tokenizer) ?? Promise.resolve(warmingUp)).catch(
    (error: unknown) => {
      if (!(error instanceof InputError) || config.sft_steps > 0) throw error;
    },
  );
  const targetsOf = await methodOf(config).trl?.targets?.(config, data.train);
  const random = new Random(config.seed, STREAM.warmUpTargets);
  const pose = (row: Row): Posed => ({
    prompt: task.messages(row),
    warm_up: teacher?.warmUpTarget(row, random).join('') ?? '',
    targets: targetsOf?.(row) ?? [],
  });
  return Object.entries({ train: data.train, test: data.heldOut })
    .filter(([, { size }]) => size > 0)
    .map(([split, dataset]) => parquetFile(`data/${split}.parquet`, dataset, pose));
}

/** `name` is what messages call the weights, which `open` gives. */
export async function trlFiles(
  host: Host,
  name: string,
  run: SavedRun,
  open: () => Promise<OpenedModel>,
): Promise<OutputFile[]> {
  const obstacle = trlObstacle(run.config);
  if (obstacle) throw new InputError(`${name}: this run cannot go to a cluster. ${obstacle}`);
  const model = await open();
  const { base, adapter, trainedWith = run } = model;
  if (base.architecture.vision) throw new InputError(visionRefusal(name));
  const rules = rulesOf(run.facts ?? model.trainedWith?.data ?? {});
  const data = await openSplits(host, { ...run.config, ...dataNeeds(run.config) }, rules);
  checkSameData(run.config.dataset_name, run.facts, await dataDigest(data, run.config));
  for await (const { tools, replies, messages = [] } of scan(data.train)) {
    if (tools ?? replies ?? messages.some(({ role, tool_calls: calls }) => role === 'tool' || calls))
      throw new InputError(
        `${name}: this run cannot go to a cluster. Its rows have tools or tool calls, which the folder for TRL would drop.`,
      );
  }
  host.log(['These stay behind:', ...trlOmissions(run.config).map((text) => `- ${text}`)].join('\n'));

  const config = {
    ...trlConfig(run.config),
    ...(adapter && { model_name_or_path: base.files.name }),
    ...(base.commit && { model_revision: base.commit }),
  };
  const needsBase = adapter && !base.files.isOnHub;
  const weights = await cardedWeights(model, trainedWith, adapter ? 'adapter' : 'merged', {
    basePath: needsBase ? '../base' : undefined,
  });
  return [
    textFile(MODEL_CARD_FILE, clusterGuide(run.config)),
    textFile(CONFIG_FILE, configToYaml(config)),
    ...(await host.clusterProgram()),
    ...(await dataFiles(config, model, data)),
    ...inFolder('weights', weights),
    ...(needsBase ? inFolder('base', await mergedFiles(base)) : []),
  ];
}
