// Teaches the starter, a tiny model that comes with the package, which diagnosis to name first. Run: node train.js
import { generate, train } from 'rollout-studio';

const dataset = [
  { prompt: 'A child has a fever and an earache.', diagnosis: 'Ear infection' },
  { prompt: 'An adult has a headache and dizziness.', diagnosis: 'Migraine' },
  { prompt: 'An adult has sneezing and itchy eyes.', diagnosis: 'Hay fever' },
  { prompt: 'A child has nausea and stomach cramps.', diagnosis: 'Stomach bug' },
];

const run = await train({
  config: {
    model_name_or_path: 'starter',
    use_peft: true,
    learning_rate: 2e-3,
    max_steps: 20,
    per_device_train_batch_size: 32,
    max_completion_length: 16,
  },
  dataset,
  rewards: {
    // Any function will do. This one could as well ask a server, or run a test.
    rightFirst: async ({ completion, row }) => completion.includes(`<answer1> ${row.diagnosis}`),
  },
  onStep: ({ step, reward }) => console.log(`step ${step}: reward ${reward.toFixed(2)}`),
});

const [reply] = await generate({ model: run.model, prompt: 'A child has sneezing and itchy eyes.' });
console.log(reply.text);
