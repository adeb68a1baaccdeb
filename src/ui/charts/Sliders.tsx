import { useId, type ReactElement } from 'react';
import { nearestIndex } from '../../base/metric-log.ts';
import { Button } from '../controls/Button.tsx';
import { counted, formatCount } from '../format.ts';
import { keptInBrowser } from '../state/kept.ts';

interface SliderProps {
  readonly label: string;
  /** A whole number from 0 to `max`. */
  readonly value: number;
  readonly max: number;
  /** What the value means. */
  readonly text: string;
  readonly onChange: (value: number) => void;
}

export function Slider({ label, value, max, text, onChange }: SliderProps): ReactElement {
  const id = useId();
  return (
    <div className="row slider">
      <label htmlFor={id}>{label}</label>
      <input
        id={id}
        type="range"
        max={max}
        value={value}
        disabled={max === 0}
        aria-valuetext={text}
        onChange={({ target }) => onChange(target.valueAsNumber)}
      />
      <span aria-hidden="true">{text}</span>
    </div>
  );
}

interface StepSliderProps {
  readonly label: string;
  /** Where it can stop, in order. */
  readonly steps: ArrayLike<number>;
  /** Undefined follows the latest, which is what the slider's end does. */
  readonly value: number | undefined;
  readonly onChange: (step: number | undefined) => void;
}

export function StepSlider({ label, steps, value, onChange }: StepSliderProps): ReactElement | null {
  if (steps.length === 0) return null;
  const last = steps.length - 1;
  const index = value === undefined ? last : nearestIndex(steps, value);
  return (
    <div className="row step-slider">
      <Slider
        label={label}
        value={index}
        max={last}
        text={`step ${formatCount(steps[index])}`}
        onChange={(chosen) => onChange(chosen === last ? undefined : steps[chosen])}
      />
      <Button look="quiet" disabled={value === undefined} onClick={() => onChange(undefined)}>
        Latest
      </Button>
    </div>
  );
}

const MOST_SMOOTHING = 20;
/** As shares of the steps in view, either way. */
const [LEAST_REACH, MOST_REACH] = [0.002, 0.2];

export const useSmoothing = keptInBrowser('smoothing', { level: 14 });

/** How many steps either way a mean takes in. It grows with the run, so that a level looks alike at any length. */
export function reachAt(level: number, latestStep: number): number {
  if (!(level > 0)) return 0;
  const share = LEAST_REACH * (MOST_REACH / LEAST_REACH) ** ((level - 1) / (MOST_SMOOTHING - 1));
  return Math.max(1, Math.round(share * latestStep));
}

export function SmoothingSlider({ latestStep }: { readonly latestStep: number }): ReactElement {
  const { level } = useSmoothing();
  const reach = reachAt(level, latestStep);
  return (
    <Slider
      label="Smoothing"
      value={level}
      max={MOST_SMOOTHING}
      text={reach === 0 ? 'off' : `±${counted(reach, 'step')}`}
      onChange={(chosen) => useSmoothing.setState({ level: chosen })}
    />
  );
}
