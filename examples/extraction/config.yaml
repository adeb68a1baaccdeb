model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
dataset_name: examples/extraction/rows.jsonl
system_prompt: 'Rewrite the sentence as JSON, like {"name": "Jo", "age": 30, "city": "Rome"}.'
reward_funcs: [json_schema, fields]
reward_json_schema:
  type: object
  required: [name, age, city]
  additionalProperties: false
  properties: { name: { type: string }, age: { type: integer }, city: { type: string } }
custom_rewards:
  fields: examples/extraction/fields.js
max_completion_length: 32
use_peft: true
learning_rate: 2e-4
per_device_train_batch_size: 32
max_steps: 60
eval_strategy: steps
num_generations_eval: 1
