import { proxy } from 'comlink';
import { useEffect, useState } from 'react';
import { messageOf } from '../../base/errors.ts';
import type { Connection } from '../../workers/connect.ts';
import type { Activity } from '../../workers/protocol.ts';

export interface Loaded<Value> {
  readonly value?: Value;
  readonly error?: string;
  /** While true, `value` and `error` are those of an earlier `load`. */
  readonly isLoading: boolean;
  /** The last that the latest `load` has reported. */
  readonly activity?: Activity;
}

export interface Loading {
  /** Closes the worker once another `load` has followed, or the component has gone. */
  readonly own: <Api>(worker: Connection<Api>) => Connection<Api>;
  /** It can be handed to a worker. */
  readonly report: (activity: Activity) => void;
}

/** Calls `load` whenever it changes. An answer that a later call has overtaken is dropped. */
export function useLoaded<Value>(load: (loading: Loading) => Promise<Value>): Loaded<Value> {
  const [{ source, ...outcome }, setOutcome] = useState<{ source?: unknown; value?: Value; error?: string }>({});
  const [reported, setReported] = useState<{ source?: unknown; activity?: Activity }>({});
  useEffect(() => {
    let isLatest = true;
    const workers: Pick<Connection<unknown>, 'close'>[] = [];
    load({
      own(worker) {
        workers.push(worker);
        return worker;
      },
      report: proxy((activity: Activity) => isLatest && setReported({ source: load, activity })),
    }).then(
      (value) => isLatest && setOutcome({ source: load, value }),
      (error: unknown) => isLatest && setOutcome({ source: load, error: messageOf(error) }),
    );
    return () => {
      isLatest = false;
      for (const worker of workers) worker.close();
    };
  }, [load]);
  return { ...outcome, isLoading: source !== load, activity: reported.source === load ? reported.activity : undefined };
}

/** The same, with no earlier outcome while it loads. */
export function useFresh<Value>(load: (loading: Loading) => Promise<Value>): Loaded<Value> {
  const loaded = useLoaded(load);
  return loaded.isLoading ? { isLoading: true, activity: loaded.activity } : loaded;
}
