model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
dataset_name: examples/countdown/rows.jsonl
system_prompt: Reply with one expression, such as 9 + 4 - 2, and nothing else.
custom_rewards:
  countdown: examples/countdown/countdown.js
stop: ["\n"]
max_completion_length: 24
use_peft: true
learning_rate: 2e-4
per_device_train_batch_size: 32
max_steps: 60
eval_strategy: steps
num_generations_eval: 1
