import { memo, useMemo, useState, type ReactElement } from 'react';
import { BarChart } from 'recharts';
import { normalised, sum } from '../../../base/statistics.ts';
import type { TrainConfig } from '../../../methods/registry.ts';
import { heightOf, LANDSCAPES, type Landscape as Settings, type Triple } from '../../../methods/rosa/landscape.ts';
import { ChartCard } from '../../charts/ChartCard.tsx';
import { Slider } from '../../charts/Sliders.tsx';
import { FILL, START } from '../../charts/style.ts';
import { Select } from '../../controls/Fields.tsx';
import { formatFixed, formatPercent } from '../../format.ts';
import type { ConfigProps, PanelProps } from '../panel.ts';
import { CORNERS, PEAK_COLOUR, SIDE, Simplex, type Cell } from './Simplex.tsx';
import { detailed } from './stages.ts';
import './rosa.css';

const [LEAST_SIZE, MOST_SIZE] = [2, 16];
const NOTCHES = 20;
const MOST_BONUS = 2;

/** Whether the run's own policy lies on this simplex. */
function hasThreeAnswers({ rosa_rewards: rewards, rosa_weights: weights }: TrainConfig): boolean {
  return rewards === 'answers' && weights?.length === 3;
}

/** The run's own, or else the paper's toy: A and B are wanted equally, and C is wrong. */
function firstSettings(config: TrainConfig): Settings {
  const [a, b, c] = hasThreeAnswers(config) ? normalised(config.rosa_weights ?? []) : [0.5, 0.5, 0];
  const { rosa_objective: name } = config;
  return {
    name: name === 'softmax' || name === 'mean' ? name : 'max',
    weights: [a, b, c],
    size: Math.min(MOST_SIZE, config.num_generations),
    inverseTemperature: config.rosa_inverse_temperature,
    bonus: 0.5,
  };
}

function survey(settings: Settings): { height: (policy: Triple) => number; cells: Cell[]; peaks: Cell[] } {
  const [a, b, c] = sum(settings.weights) > 0 ? normalised(settings.weights) : settings.weights;
  const height = heightOf({ ...settings, weights: [a, b, c] });
  const cells: Cell[] = [];
  for (let first = 0; first <= SIDE; first++) {
    for (let second = 0; first + second <= SIDE; second++) {
      const policy = [first / SIDE, second / SIDE, (SIDE - first - second) / SIDE] as const;
      cells.push({ policy, height: height(policy) });
    }
  }
  const top = Math.max(...cells.map((cell) => cell.height));
  return { height, cells, peaks: cells.filter((cell) => cell.height > top - 1e-9) };
}

function Controls(props: { settings: Settings; onChange: (changes: Partial<Settings>) => void }): ReactElement {
  const { settings, onChange } = props;
  const { name, weights, size, bonus } = settings;
  const draw = (chosen: string): void => onChange({ name: chosen as Settings['name'] });
  const weigh = (k: number, weight: number): void => {
    const [a, b, c] = weights.with(k, weight);
    onChange({ weights: [a, b, c] });
  };
  return (
    <div className="landscape-controls">
      <Select aria-label="Objective to draw" value={name} options={LANDSCAPES} onChange={draw} />
      {CORNERS.map((corner, k) => (
        <Slider
          key={corner}
          label={`Weight of ${corner}`}
          value={Math.round(weights[k] * NOTCHES)}
          max={NOTCHES}
          text={formatFixed(weights[k], 2)}
          onChange={(notch) => weigh(k, notch / NOTCHES)}
        />
      ))}
      <Slider
        label="Group size"
        value={size - LEAST_SIZE}
        max={MOST_SIZE - LEAST_SIZE}
        text={String(size)}
        onChange={(notch) => onChange({ size: notch + LEAST_SIZE })}
      />
      {(name === 'entropy' || name === 'additive') && (
        <Slider
          label="Bonus"
          value={Math.round((bonus / MOST_BONUS) * NOTCHES)}
          max={NOTCHES}
          text={formatFixed(bonus, 1)}
          onChange={(notch) => onChange({ bonus: (notch / NOTCHES) * MOST_BONUS })}
        />
      )}
    </div>
  );
}

type LandscapeProps = ConfigProps & Pick<PanelProps, 'stages'>;

export const Landscape = memo(function Landscape({ config, stages }: LandscapeProps): ReactElement {
  const [settings, setSettings] = useState(() => firstSettings(config));
  const [pointed, setPointed] = useState<Triple>();
  const { height, cells, peaks } = useMemo(() => survey(settings), [settings]);
  const marks = (hasThreeAnswers(config) ? detailed(stages) : []).flatMap(({ label, colour, detail }) => {
    const [a, b, c] = normalised(detail.rewards.map(({ mass }) => mass));
    // The triangle is drawn in the colour that the latest evaluation has elsewhere.
    const look = colour === START.colour ? colour : 'var(--text)';
    return Number.isFinite(a + b + c) ? [{ label, colour: look, policy: [a, b, c] as const }] : [];
  });
  const reading = (policy: Triple): string =>
    `${policy.map((mass, k) => `${CORNERS[k]} ${formatPercent(mass)}`).join(', ')}: ${formatFixed(height(policy))}`;
  const best = peaks.length > 3 ? `a tie, at ${formatFixed(peaks[0].height)}` : reading(peaks[0].policy);
  return (
    <ChartCard
      title="Landscape"
      hint="Each point is a policy on three answers, and stronger colour is a higher objective. It is exact, and does not touch the run."
      wide
      className="landscape"
      controls={
        <>
          <Controls settings={settings} onChange={(changes) => setSettings({ ...settings, ...changes })} />
          <p className="hint landscape-reading" aria-live="polite">
            {pointed ? reading(pointed) : 'Point at the triangle for a value.'}
          </p>
        </>
      }
      fileNote={`${LANDSCAPES[settings.name]}, with weights ${settings.weights.map((weight) => formatFixed(weight, 2)).join(', ')} and groups of ${settings.size}.`}
      legend={[
        { label: 'best', colour: PEAK_COLOUR, value: best, isBar: true },
        ...marks.map(({ label, colour, policy }) => ({ label, colour, value: reading(policy), isBar: true })),
      ]}
      table={() => ({ columns: [...CORNERS, 'objective'], rows: cells.map((cell) => [...cell.policy, cell.height]) })}
    >
      <BarChart responsive style={FILL} margin={{}} accessibilityLayer={false}>
        <Simplex cells={cells} peaks={peaks} marks={marks} pointed={pointed} onPoint={setPointed} />
      </BarChart>
    </ChartCard>
  );
});
