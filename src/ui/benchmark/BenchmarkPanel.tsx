import type { ReactElement } from 'react';
import type { Workload } from '../../../bench/report.ts';
import type { BenchmarkRequest } from '../../workers/benchmark/benchmark.worker.ts';
import { StartButton } from '../controls/Button.tsx';
import { Check } from '../controls/Fields.tsx';
import { ActivityBar } from '../controls/Progress.tsx';
import { useStudio } from '../state/studio.ts';
import { useGpuBusy } from '../train/speed.ts';
import { useBenchmark } from './benchmark.ts';
import { startBenchmark, stopBenchmark } from './running.ts';

const WORKLOAD_NAMES: Readonly<Record<Workload, string>> = {
  step: 'A whole training step',
  'long-step': 'Qwen3, with long completions',
  matmul: 'Matmul',
  prefill: 'Prefill',
  decode: 'Batched decoding',
  counts: 'Counts and memory',
};
const PEER_NAMES = { tfjs: 'TensorFlow.js', 'jax-js': 'jax-js', 'ours-cpu-1-thread': 'Ours, on one thread of the CPU' };

function ask(changes: Partial<BenchmarkRequest>): void {
  useBenchmark.setState(({ request }) => ({ request: { ...request, ...changes } }));
}

function Checks({ title, of, names }: { title: string; of: 'workloads' | 'peers'; names: object }): ReactElement {
  const chosen: readonly string[] = useBenchmark(({ request }) => request[of]);
  return (
    <section className="form-section" aria-label={title}>
      <h2>{title}</h2>
      {Object.entries(names).map(([name, text]) => (
        <Check
          key={name}
          checked={chosen.includes(name)}
          onChange={(on) => ask({ [of]: on ? [...chosen, name] : chosen.filter((each) => each !== name) })}
        >
          {text}
        </Check>
      ))}
    </section>
  );
}

export function BenchmarkPanel(): ReactElement {
  const { request, doing } = useBenchmark();
  const adapter = useStudio((state) => state.adapter);
  const isBusy = useGpuBusy();
  const activity = doing ? { label: doing } : undefined;
  const obstacles = [
    isBusy && 'The device is busy, and would give wrong times',
    request.workloads.length === 0 && 'Choose something to time',
  ];

  return (
    <section className="column side-panel" aria-label="Benchmark">
      <div className="side-form">
        <Checks title="Time" of="workloads" names={WORKLOAD_NAMES} />
        <Checks title="Compare with" of="peers" names={PEER_NAMES} />
        {adapter && adapter.kind !== 'hardware' && (
          <section className="form-section" aria-label="Without a graphics card">
            <h2>Without a graphics card</h2>
            <p className="hint">
              The step is cut down. On a software adapter, the whole still takes ten minutes or more.
            </p>
            <Check checked={request.full} onChange={(full) => ask({ full })}>
              Also the largest matmuls
            </Check>
          </section>
        )}
      </div>
      <div className="side-footer">
        <ActivityBar name="Benchmark" activity={activity} stopLabel="Stop the benchmark" onStop={stopBenchmark} />
        <StartButton obstacles={obstacles} onClick={() => void startBenchmark()}>
          Run the benchmark
        </StartButton>
      </div>
    </section>
  );
}
