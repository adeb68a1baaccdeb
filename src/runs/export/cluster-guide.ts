/** The README of the folder for TRL. */
import { staysBehind } from './trl-compatibility.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { codeBlock, inlineCode, paragraphs } from './markdown.ts';

const INSTALL_COMMAND = 'pip install -r requirements.txt';

function launchCommand(hardware: 'gpus' | 'machines' | 'cpu', flags = ''): string {
  return `accelerate launch --config_file accelerate/${hardware}.yaml ${flags}train.py`;
}

export function clusterGuide(config: TrainConfig): string {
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
    '## Back to the studio',
    'Drop `output/final` on the page, or name it in `rollout eval --model`. It carries its prompt and its format.',
    '## What stayed behind',
    staysBehind(config)
      .map((text) => `- ${text}`)
      .join('\n'),
  );
}
