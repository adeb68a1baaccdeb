/** The caller's end of the protocol. */
import { wrap, type Remote } from 'comlink';

export interface Connection<Api> {
  /** Rejects if the worker crashes or is closed first, where a bare comlink call would wait for ever. */
  call<Result>(request: (api: Remote<Api>) => Promise<Result>): Promise<Result>;
  close(): void;
}

/** A crash rejects the calls that are under way. `onCrash` is for one that comes between calls. */
export function connect<Api>(worker: Worker, onCrash?: (error: Error) => void): Connection<Api> {
  const api = wrap<Api>(worker);
  const waiting = new Set<(error: Error) => void>();
  let gone: Error | undefined;
  const rejectAll = (error: Error): void => waiting.forEach((reject) => reject(error));

  worker.addEventListener('error', (event: Event) => {
    event.preventDefault();
    // A script that cannot be fetched gives a bare Event. After an exception the worker still answers.
    const thrown = event instanceof ErrorEvent;
    const error = new Error(
      thrown ? `A worker crashed: ${event.message}` : 'A part of the app could not be loaded. Reload the page.',
    );
    if (!thrown) gone = error;
    rejectAll(error);
    onCrash?.(error);
  });

  return {
    call: (request) =>
      new Promise((resolve, reject) => {
        if (gone) return reject(gone);
        waiting.add(reject);
        request(api)
          .then(resolve, reject)
          .finally(() => waiting.delete(reject));
      }),
    close() {
      worker.terminate();
      gone = new Error('The worker was closed.');
      rejectAll(gone);
    },
  };
}
