import { Suspense, useMemo, useState, type ComponentProps, type ReactElement } from 'react';
import { heldOutSteps, latestStep, type MetricLog } from '../../base/metric-log.ts';
import { hasChosenRewards } from '../../runs/logged-rewards.ts';
import { bandOf, settingsOf, type Setting } from '../../runs/report/compare.ts';
import { LeavesOutEmpty } from '../charts/ChartCard.tsx';
import { SmoothingSlider, StepSlider } from '../charts/Sliders.tsx';
import { StepChart } from '../charts/StepChart.tsx';
import { lineStyle } from '../charts/style.ts';
import { Button } from '../controls/Button.tsx';
import { Segments, Select } from '../controls/Fields.tsx';
import { formatCount } from '../format.ts';
import { panelOf } from '../methods/panels.ts';
import { useStages } from '../methods/stages.ts';
import { rewardFigures } from '../run/figures.ts';
import { glossOf } from '../run/metrics.ts';
import { keptInBrowser } from '../state/kept.ts';
import type { RunRecord } from '../state/run-record.ts';
import { ConfigDiff } from '../train/ConfigDiff.tsx';
import { namesOf } from './names.ts';
import { SettingScores, type ListedRun } from './SettingScores.tsx';
import './runs.css';

interface MetricPickerProps {
  readonly names: readonly string[];
  readonly onPick: (name: string) => void;
}

const GROUPS = [
  ['Training', false],
  ['Held out', true],
] as const;

function MetricPicker({ names, onPick }: MetricPickerProps): ReactElement {
  return (
    <Select className="metric-picker" aria-label="Add a chart" value="" onChange={onPick}>
      <option value="" disabled>
        Add a chart…
      </option>
      {GROUPS.map(([label, isHeldOut]) => (
        <optgroup key={label} label={label}>
          {names
            .filter((name) => name.startsWith('eval_') === isHeldOut)
            .toSorted()
            .map((name) => (
              <option key={name} value={name}>
                {glossOf(name).title === name ? name : `${name} (${glossOf(name).title})`}
              </option>
            ))}
        </optgroup>
      ))}
    </Select>
  );
}

interface RunsProps {
  readonly runs: readonly RunRecord[];
}

/** The metrics that are charted, once the user has chosen any. */
const useChosen = keptInBrowser<{ readonly names?: readonly string[] }>('compared-metrics', {});

function measuredIn(metrics: MetricLog): string[] {
  return [...metrics].flatMap(([name, { y }]) => (y.some(Number.isFinite) ? name : []));
}

interface SettingsChartProps extends Omit<ComponentProps<typeof StepChart>, 'series'> {
  readonly metric: string;
  readonly settings: readonly Setting[];
}

function SettingsChart({ metric, settings, ...chart }: SettingsChartProps): ReactElement {
  const series = useMemo(
    () => settings.map((setting) => ({ ...bandOf(setting, metric), label: setting.title })),
    [settings, metric],
  );
  return <StepChart {...chart} series={series} />;
}

const GROUPINGS = { setting: 'By setting', run: 'By run' };

function Comparison({ runs }: RunsProps): ReactElement {
  const [baseline, setBaseline] = useState<number>();
  const [grouping, setGrouping] = useState<keyof typeof GROUPINGS>('setting');
  const { settings, alone } = useMemo(() => {
    const names = namesOf(runs.map(({ info }) => info));
    const listed = runs.map((record, i): ListedRun => ({
      ...record.info,
      title: names[i],
      metrics: record.metrics,
      record,
    }));
    const isBaseline = (setting: Setting<ListedRun>): number =>
      Number(setting.runs.some(({ record }) => record.id === baseline));
    return {
      settings: settingsOf(listed).sort((a, b) => isBaseline(b) - isBaseline(a)),
      alone: listed.map((run) => ({ title: run.title, config: run.config, runs: [run] })),
    };
  }, [runs, baseline]);
  const hasSeeds = settings.length < runs.length;
  const isBySetting = hasSeeds && grouping === 'setting';
  const lines = isBySetting ? settings : alone;
  const { config } = runs[0].info;
  const { Stages, compared = [], hasLoopCharts } = panelOf(config);
  const rewards = hasLoopCharts && hasChosenRewards(config) ? rewardFigures(runs[0]).map(([key]) => key) : [];
  const logged = [...new Set(runs.flatMap(({ metrics }) => measuredIn(metrics)))];
  const chosen = useChosen().names ?? ['reward', ...rewards, ...compared, 'entropy', 'grad_norm'];
  const choose = (metrics: readonly string[]): void => useChosen.setState({ names: metrics });
  const latest = Math.max(...runs.map(({ metrics }) => latestStep(metrics)));

  const [at, setAt] = useState<number>();
  const steps = useMemo(
    () => Float64Array.from(new Set(runs.flatMap(({ metrics }) => Array.from(heldOutSteps(metrics))))).sort(),
    [runs],
  );
  const stages = useStages(
    // These charts cannot be averaged, so a setting's first seed stands for it.
    lines.map(({ title, runs: [{ record, config }] }, index) => ({
      run: record,
      step: at ?? latest,
      style: lineStyle(index),
      label: (step) => `${title}${isBySetting ? `, seed ${config.seed}` : ''}, step ${formatCount(step)}`,
    })),
  );

  return (
    <div className="stack dashboard-charts compare" role="region" aria-label="Comparison">
      <div className="row wrap chart-controls">
        <MetricPicker
          names={logged.filter((name) => !chosen.includes(name))}
          onPick={(name) => choose([name, ...chosen])}
        />
        {hasSeeds && <Segments label="Lines" value={grouping} options={GROUPINGS} onChange={setGrouping} />}
        <SmoothingSlider latestStep={latest} />
        <StepSlider label="Replay" steps={steps} value={at} onChange={setAt} />
      </div>
      <SettingScores settings={settings} charted={chosen} hasSwatches={isBySetting} onBaseline={setBaseline} />
      <section className="card compare-settings" aria-label="Settings" tabIndex={0}>
        <h3>What differs</h3>
        <ConfigDiff
          configs={lines.map(({ title, config }) => ({ title, config: isBySetting ? { ...config, seed: 0 } : config }))}
        />
      </section>
      <div className="chart-grid">
        {chosen
          .filter((name) => logged.includes(name))
          .map((name) => (
            <SettingsChart
              key={name}
              {...glossOf(name)}
              metric={name}
              settings={lines}
              latestStep={latest}
              lastStep={latest}
              at={name.startsWith('eval_') ? at : undefined}
              actions={
                <Button
                  icon="close"
                  label="Remove chart"
                  onClick={() => choose(chosen.filter((each) => each !== name))}
                />
              }
            />
          ))}
        <Suspense>{Stages && <Stages stages={stages} />}</Suspense>
      </div>
    </div>
  );
}

/** Any logged metric of any runs on one chart, their evaluations side by side, and the settings that differ. */
export function CompareRuns({ runs }: RunsProps): ReactElement {
  if (runs.length === 0) return <p className="hint">Tick two or more runs to compare them.</p>;
  return (
    <LeavesOutEmpty value>
      <Comparison runs={runs} />
    </LeavesOutEmpty>
  );
}
