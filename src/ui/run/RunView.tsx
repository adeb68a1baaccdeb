import { lazy, Suspense, type ReactElement } from 'react';
import { LoadGuard, Notice } from '../controls/Notice.tsx';
import type { Story } from '../methods/panel.ts';
import { panelOf } from '../methods/panels.ts';
import { useDraft } from '../state/draft.ts';
import { hasUnexportedWork, type RunRecord } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { ExportError } from './ExportMenu.tsx';
import { RunHeader } from './RunHeader.tsx';
import { Hold, RunNotices } from './RunNotices.tsx';

const STORY: Story = {
  title: 'Teach a language model how sure to be',
  what: 'Reinforcement learning on your own GPU',
  invitation: 'to watch an overconfident model learn honest confidences. The starter needs no download.',
  stages: [
    ['Roll out', 'The model answers each prompt several times, with a few candidates and a confidence for each.'],
    ['Score', 'Right answers earn a reward, and so do confidences that match how often it is right.'],
    ['Update', 'GRPO moves the weights towards the rollouts that beat the others of their prompt.'],
  ],
  drop: "a data file, a training YAML, an eval config, a model's folder or a run's zip",
  example: '{"problem": "Barking cough and fever, age 2.", "answers": ["Croup"]}',
};

function EmptyState(): ReactElement {
  const { title, what, invitation, stages, drop, example } = useDraft(
    ({ resolved }) => panelOf(resolved?.config).story ?? STORY,
  );
  return (
    <section className="empty-state">
      <h2>{title}</h2>
      <p className="empty-lead">
        {what}, inside this tab. Press <strong>Train</strong> {invitation}
      </p>
      <ol className="empty-stages">
        {stages.map(([name, text]) => (
          <li key={name} className="card">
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

// The chart library outweighs the rest of the page.
const Dashboard = lazy(async () => ({ default: (await import('./Dashboard.tsx')).Dashboard }));

export function RunCharts({ run }: { readonly run: RunRecord }): ReactElement {
  return (
    <>
      <RunNotices key={run.id} run={run} />
      <LoadGuard what="The charts" key={`charts of ${run.id}`}>
        <Suspense>
          <Dashboard run={run} />
        </Suspense>
      </LoadGuard>
    </>
  );
}

export function RunView(): ReactElement {
  const run = useRun((state) => state.run);

  if (!run) return <EmptyState />;
  return (
    <>
      <RunHeader run={run} />
      <Hold run={run} />
      <ExportError />
      {hasUnexportedWork(run) && (
        <Notice tone="warning">The latest weights are only in this tab's memory. Export them to keep them.</Notice>
      )}
      <RunCharts run={run} />
    </>
  );
}
