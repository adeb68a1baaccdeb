/** The device's speed: measured once, when it is idle, and then corrected by real runs. */
import { useEffect } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { AdapterSpeed } from '../../workers/config/protocol.ts';
import { useBenchmark } from '../benchmark/benchmark.ts';
import { useEvaluating } from '../evaluate/progress.ts';
import { useDraft } from '../state/draft.ts';
import { keptInBrowser } from '../state/kept.ts';
import { isActive } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { deviceFor, studio, useStudio } from '../state/studio.ts';

/** The page settles first, and someone who presses Train at once never waits for the probe. */
const IDLE_MILLISECONDS = 1500;

type Speeds = Readonly<Record<string, AdapterSpeed | undefined>>;

/** By the device's name. Another version's are measured again. */
const useSpeeds = keptInBrowser<{ readonly speeds: Speeds }>(
  'speeds',
  { speeds: {} },
  { migrate: () => ({ speeds: {} }) },
);

function adapterName(device = useDraft.getState().resolved?.config.device): string | undefined {
  return deviceFor(useStudio.getState(), device)?.name;
}

export function currentSpeed(device?: TrainConfig['device']): AdapterSpeed | undefined {
  return useSpeeds.getState().speeds[adapterName(device) ?? ''];
}

/** Undefined has it measured again. */
export function keepSpeed(speed: AdapterSpeed | undefined): void {
  const name = adapterName();
  if (name) useSpeeds.setState(({ speeds }) => ({ speeds: { ...speeds, [name]: speed } }));
}

export function useGpuBusy(): boolean {
  const training = useRun(({ run, starting }) => starting || isActive(run));
  const timing = useBenchmark(({ doing }) => doing !== undefined);
  return useEvaluating(({ running, checking }) => (running ?? checking) !== undefined) || training || timing;
}

export function useSpeed(): AdapterSpeed | undefined {
  const choice = useDraft(({ resolved }) => resolved?.config.device);
  const { kind, name } = deviceFor(useStudio(), choice) ?? {};
  const speed = useSpeeds(({ speeds }) => speeds[name ?? '']);
  const busy = useGpuBusy();
  useEffect(() => {
    if (!kind || speed || busy) return;
    // A probe that shared the GPU with other work is thrown away. One that fails only leaves the time unsaid.
    let undisturbed = true;
    const timer = setTimeout(() => {
      studio
        .call((api) => api.measureSpeed(kind))
        .then(
          (measured) => undisturbed && keepSpeed({ ...measured, corrections: {} }),
          () => undefined,
        );
    }, IDLE_MILLISECONDS);
    return () => {
      undisturbed = false;
      clearTimeout(timer);
    };
  }, [kind, speed, busy]);
  return speed;
}
