/** Waiting: between two tries of a request, and for work that may be abandoned. */

/** In seconds from now. The header holds seconds or a date. */
export function retryAfter(header: string | null | undefined): number | undefined {
  const given = header ?? '';
  const seconds = /^[\d.]+$/.test(given) ? Number(given) : Math.ceil((Date.parse(given) - Date.now()) / 1000);
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Ends early when `signal` aborts. */
export function pause(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : seconds * 1000);
    signal?.addEventListener('abort', end);
  });
}

/** Rejects at an abort, and does not wait for `work`. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abandon = (): void => reject(signal?.reason as Error);
    if (signal?.aborted) abandon();
    signal?.addEventListener('abort', abandon);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abandon));
  });
}
