import { useEffect, useState } from 'react';
import { messageOf } from '../../base/errors.ts';

interface Loaded<Value> {
  readonly value?: Value;
  readonly error?: string;
  /** While true, `value` and `error` are those of an earlier `load`. */
  readonly isLoading: boolean;
}

/** Calls `load` whenever it changes. An answer that a later call has overtaken is dropped. */
export function useLoaded<Value>(load: () => Promise<Value>): Loaded<Value> {
  const [{ source, ...outcome }, setOutcome] = useState<{ source?: unknown; value?: Value; error?: string }>({});
  useEffect(() => {
    let isLatest = true;
    load().then(
      (value) => isLatest && setOutcome({ source: load, value }),
      (error: unknown) => isLatest && setOutcome({ source: load, error: messageOf(error) }),
    );
    return () => {
      isLatest = false;
    };
  }, [load]);
  return { ...outcome, isLoading: source !== load };
}
