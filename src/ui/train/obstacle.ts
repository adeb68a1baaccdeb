import type { TrainConfig } from '../../methods/registry.ts';
import { useBenchmarkObstacle } from '../benchmark/benchmark.ts';
import { useLibrary } from '../state/library.ts';
import { isActive } from '../state/run-record.ts';
import { useRun } from '../state/run.ts';
import { canTrainOn, useStudio } from '../state/studio.ts';

/** Why this tab cannot start a run, if it cannot. */
export function useTrainObstacle(config: TrainConfig | undefined): string | undefined {
  const canTrain = useStudio((state) => canTrainOn(state.adapter, config));
  const importing = useLibrary((state) => state.importing !== undefined);
  const benchmark = useBenchmarkObstacle();
  return useRun(({ run, starting, exportedBytes }) => {
    if (!canTrain) return 'Training needs WebGPU';
    if (starting) return 'A run is starting';
    if (isActive(run)) return 'Stop the current run first';
    if (exportedBytes !== undefined) return 'Wait for the export';
    return importing ? 'Wait for the file to be read' : benchmark;
  });
}
