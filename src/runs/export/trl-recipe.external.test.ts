/** One YAML file, trained here and by TRL's own script on the same completions. */
import { beforeAll, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { isConfigKey } from '../../methods/registry.ts';
import { withKeys, type Folder } from '../../model/testing/folders.ts';
import { runPython } from '../../model/testing/python.ts';
import { parseConfigYaml } from '../config/yaml.ts';
import { configOf, RunWorkspace } from '../testing.ts';
import { writeTalker } from './testing/talker.ts';

const workspace = new RunWorkspace();

const CHAT = [
  { role: 'system', content: 'Add.' },
  { role: 'user', content: '1+1?' },
  { role: 'assistant', content: '2' },
];
const chat = (question: string): object[] => [...CHAT, { role: 'user', content: question }];

/** It trims messages, and has an argument. */
const TEMPLATE = `{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content | trim }}<|im_end|>\n{% endfor %}
{% if add_generation_prompt %}<|im_start|>assistant\n{{ "<think></think>" if enable_thinking is false else "" }}{% endif %}`;
const withTemplate = (folder: Folder): Folder => ({ ...folder, 'chat_template.jinja': TEMPLATE });

interface Recipe {
  readonly model: string;
  readonly edit?: (folder: Folder) => Folder;
  readonly prompt: (question: string) => unknown;
  readonly keys?: object;
}

const RECIPES: Record<string, Recipe> = {
  'few-shot': { model: 'qwen3', prompt: chat },
  'kwargs-and-kl': {
    model: 'qwen3',
    edit: withTemplate,
    prompt: chat,
    keys: {
      chat_template_kwargs: { enable_thinking: false },
      beta: 0.1,
      reward_weights: [2, 0.5, 1],
      lr_scheduler_type: 'cosine_with_min_lr',
      lr_scheduler_kwargs: { min_lr_rate: 0.1 },
      warmup_steps: 1,
    },
  },
  prefill: {
    model: 'qwen3',
    edit: withTemplate,
    prompt: (question) => [...chat(question), { role: 'assistant', content: 'Well, ' }],
  },
  raw: {
    model: 'llama',
    edit: (folder) => withKeys(folder, 'tokenizer_config.json', { chat_template: null }),
    prompt: (question) => `Q: ${question}\nA: `,
  },
};

const SHARED = {
  reward_funcs: ['accuracy_reward', 'think_format_reward', 'reasoning_accuracy_reward'],
  learning_rate: 0.001,
  max_steps: 4,
  max_completion_length: 4,
  gradient_accumulation_steps: 4,
  // TRL shuffles with another generator.
  shuffle_dataset: false,
  log_completions: true,
  use_cpu: true,
  bf16: false,
};

interface Replayed {
  readonly prompt_ids: number[][];
  readonly rewards: (number | null)[][];
  readonly advantages: number[];
  /** Over the norm of TRL's update. */
  readonly weight_error: number;
}

let trl: { defaults: Record<string, unknown>; runs: Replayed[] };

beforeAll(async () => {
  const runs = [];
  for (const [name, { model, edit, prompt, keys }] of Object.entries(RECIPES)) {
    const rows = Array.from({ length: 9 }, (_, i) => ({
      prompt: prompt(`${i}+${7 + (i % 2) - i}${'?'.repeat(i % 3)}`),
      solution: i === 2 ? 'Paris' : String(7 + (i % 2)),
    }));
    workspace.writeJsonl(`${name}/data/train.jsonl`, rows.slice(0, -1));
    workspace.writeJsonl(`${name}/data/test.jsonl`, rows.slice(-1));
    const yaml = stringify({
      model_name_or_path: writeTalker(workspace, `${name}/model`, model, edit),
      dataset_name: workspace.path(`${name}/data`),
      output_dir: workspace.path(`${name}/theirs`),
      ...SHARED,
      ...keys,
    });
    await workspace.train(`${name}/ours`, { layers: [parseConfigYaml(yaml, name)] });
    runs.push({ config: workspace.write(`${name}/grpo.yaml`, yaml), run: workspace.path(`${name}/ours`) });
  }
  process.env.HF_HOME = workspace.path('hf');
  trl = JSON.parse(await runPython('check_recipe.py', [], JSON.stringify(runs))) as typeof trl;
});

it.for(Object.keys(RECIPES))(
  "%s gives TRL's prompt ids, rewards, advantages and weights",
  async (name, { annotate }) => {
    const [ours, theirs] = [workspace.rollouts(`${name}/ours`), trl.runs[Object.keys(RECIPES).indexOf(name)]];
    expect(ours).toHaveLength(4 * 32);
    expect(ours.map(({ prompt_ids }) => prompt_ids)).toEqual(theirs.prompt_ids);
    expect(ours.map(({ rewards, text }) => [text, ...Object.values(rewards)])).toEqual(
      theirs.rewards.map((values, i) => [ours[i].text, ...values]),
    );
    for (const reward of SHARED.reward_funcs)
      expect(
        ours.map(({ rewards }) => rewards[reward]),
        reward,
      ).toContain(1);

    const error = Math.max(...ours.map(({ advantage }, i) => Math.abs(advantage - theirs.advantages[i])));
    await annotate(`advantages ${error.toExponential(1)}, weights ${theirs.weight_error.toExponential(1)}`);
    expect(error).toBeLessThan(1e-5);
    expect(theirs.weight_error).toBeLessThan(1e-3);
  },
);

it("has TRL's default for every key that it reads, and accepts those of the others", () => {
  expect(Object.keys(trl.defaults).filter(isConfigKey).length).toBeGreaterThan(50);
  // TRL's script never reads do_train, and whoever writes it as false does not mean to train.
  expect(configOf({})).toEqual(configOf({ ...trl.defaults, do_train: true }));
});
