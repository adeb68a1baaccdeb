import { useCallback } from 'react';
import type { TrainConfig } from '../../methods/registry.ts';
import type { QueuedRun } from '../../storage/records.ts';
import { panelOf } from '../methods/panels.ts';
import { useLoaded } from '../state/use-loaded.ts';
import { forecastOf } from '../train/forecast.ts';
import { useSpeed } from '../train/speed.ts';
import { settingOf, type Seconds } from './progress.ts';

/** The time of one run of each setting that has a forecast. */
export function useForecasts(runs: readonly QueuedRun[]): ReadonlyMap<string, Seconds> {
  const speed = useSpeed();
  const wanted = [...new Set(runs.map(({ config }) => settingOf(config)))].join('\n');
  const load = useCallback(async () => {
    const times = new Map<string, Seconds>();
    for (const setting of wanted && speed ? wanted.split('\n') : []) {
      const config = JSON.parse(setting) as TrainConfig;
      const forecast = panelOf(config).hasEstimate ? await forecastOf(config).catch(() => undefined) : undefined;
      if (forecast?.seconds) times.set(setting, forecast.seconds);
    }
    return times;
  }, [wanted, speed]);
  return useLoaded(load).value ?? new Map();
}
