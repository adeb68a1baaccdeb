import type { ReactElement } from 'react';

const STORIES = {
  'language model': {
    title: 'Teach a language model how sure to be',
    what: 'Reinforcement learning on your own GPU',
    invitation: 'to watch an overconfident model learn honest confidences. The starter needs no download.',
    stages: [
      ['Roll out', 'The model answers each case several times, with a few candidates and a confidence for each.'],
      ['Score', 'Right answers earn a reward, and so do confidences that match how often it is right.'],
      ['Update', 'GRPO moves the weights towards the rollouts that beat the others of their case.'],
    ],
    drop: "a data file, a training YAML, an eval config, a model's folder or a run's zip",
    example: '{"problem": "Barking cough and fever, age 2.", "answers": ["Croup"]}',
  },
  table: {
    title: 'Teach a classifier which test to order next',
    what: 'Reinforcement learning on a table',
    invitation: 'to watch it learn to pay only for the tests that each case needs. It needs no download.',
    stages: [
      ['Ask', "A policy reveals one slot of a case's columns at a time, and pays for each."],
      ['Stop', 'It stops once no other slot is worth its cost.'],
      ['Predict', 'A classifier gives a probability from what was revealed. The path shows why.'],
    ],
    drop: 'a CSV with a column to predict, and perhaps a .slots.json that groups and prices the others,',
    example: '[{"name": "blood test", "columns": ["chol", "fbs"], "cost": 10}]',
  },
};

export function EmptyState({ of }: { readonly of: keyof typeof STORIES }): ReactElement {
  const { title, what, invitation, stages, drop, example } = STORIES[of];
  return (
    <section className="empty-state">
      <h2>{title}</h2>
      <p className="empty-lead">
        {what}, inside this tab. Press <strong>Train</strong> {invitation}
      </p>
      <ol className="empty-stages">
        {stages.map(([name, text]) => (
          <li key={name}>
            <h3>{name}</h3>
            <p>{text}</p>
          </li>
        ))}
      </ol>
      <div className="empty-drop">
        <h3>Then bring your own</h3>
        <p>Drop {drop} anywhere on this page. It stays on this machine.</p>
        <code>{example}</code>
      </div>
    </section>
  );
}
