import { lazy, Suspense, useState, type ReactElement } from 'react';
import { STARTER } from '../../base/starters.ts';
import { useBenchmark } from '../benchmark/benchmark.ts';
import { ProgressBar } from '../controls/Progress.tsx';
import { useEvaluating } from '../evaluate/progress.ts';
import { capitalised, formatBytes, formatCount, formatDuration, formatNumber } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { useDraft } from '../state/draft.ts';
import { isActive } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { deviceFor, useStudio } from '../state/studio.ts';

const CardHelp = lazy(async () => ({ default: (await import('./CardHelp.tsx')).CardHelp }));

function Device(): ReactElement {
  const chosen = useDraft(({ resolved }) => resolved?.config.device);
  const running = useRun(({ run }) => (isActive(run) ? run?.info.config.device : undefined));
  const { adapter } = useStudio();
  const [isHelping, setHelping] = useState(false);
  const device = deviceFor({ adapter }, running ?? chosen);
  return (
    <>
      <span
        className="ellipsis status-adapter"
        data-kind={device?.kind === 'cpu' ? 'cpu' : adapter?.kind}
        title={device?.name}
      >
        {device?.name ?? 'Looking for a GPU'}
        {adapter && adapter.kind !== 'hardware' && (
          <>
            {' · '}
            <button type="button" className="link" onClick={() => setHelping(true)}>
              Use a graphics card
            </button>
          </>
        )}
      </span>
      <Suspense>{isHelping && adapter && <CardHelp adapter={adapter} onClose={() => setHelping(false)} />}</Suspense>
    </>
  );
}

function Phase(): ReactElement {
  const { starting, run, activity } = useRun();
  const evaluating = useEvaluating((state) => state.running);
  const isTraining = starting || run?.status === 'running';
  const timing = useBenchmark(({ doing }) => doing);
  const work = timing ? { label: `benchmark: ${timing}`, fraction: undefined } : isTraining ? activity : evaluating;
  return (
    <span className="row status-phase">
      {work && <ProgressBar label="Current phase" fraction={work.fraction} />}
      <span className="ellipsis">{capitalised(work?.label ?? run?.status ?? 'ready')}</span>
    </span>
  );
}

function Figure({ label, value }: { readonly label: string; readonly value: string }): ReactElement {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function Figures(): ReactElement | null {
  const run = useRun((state) => state.run);
  const gpuBytes = useRun((state) => state.activity?.gpuBytes);
  if (!run || (!isActive(run) && Number.isNaN(run.tokensPerSecond))) return null;
  const hasTokens = panelOf(run.info.config).hasRollouts;
  return (
    <dl className="status-figures">
      {hasTokens && (
        <Figure
          label="Tokens/s"
          value={run.tokensPerSecond < 100 ? formatNumber(run.tokensPerSecond) : formatCount(run.tokensPerSecond)}
        />
      )}
      {hasTokens && isActive(run) && <Figure label="Memory" value={formatBytes(gpuBytes ?? 0)} />}
      {isActive(run) && <Figure label="Time left" value={formatDuration(run.secondsLeft)} />}
    </dl>
  );
}

const MEDICAL = [STARTER, 'starter:scans'];

function Disclaimer(): ReactElement | undefined {
  const chosen = useDraft(({ resolved }) => resolved?.config);
  const shown = useRun(({ run }) => run?.info.config);
  const names = [chosen, shown].flatMap((config) => (config ? [config.model_name_or_path, config.dataset_name] : []));
  if (!names.some((name) => MEDICAL.includes(name))) return undefined;
  return <span className="ellipsis">The starter's cases are synthetic. Nothing here is medical advice.</span>;
}

export function StatusBar(): ReactElement {
  return (
    <footer className="row status-bar">
      <Device />
      <Phase />
      <Disclaimer />
      <Figures />
    </footer>
  );
}
