import { expose } from 'comlink';

/** A worker's end of the protocol. */
export function serve<Api>(api: Api): void {
  // The page hears of a worker's uncaught exceptions, but not of its unhandled rejections.
  addEventListener('unhandledrejection', (event) => reportError(event.reason));
  expose(api);
}

const INTERVAL_MILLISECONDS = 100;

/**
 * Drops progress reports that follow closely on one with the same key. It sets no timer, since a hidden tab's timers
 * are slowed, so it suits only reports that a later message supersedes.
 */
export function throttled<Report>(
  send: (report: Report) => void,
  keyOf: (report: Report) => string = () => '',
): (report: Report) => void {
  let lastKey: string | undefined;
  let lastTime = 0;
  return (report) => {
    const now = performance.now();
    const key = keyOf(report);
    if (key === lastKey && now - lastTime < INTERVAL_MILLISECONDS) return;
    lastKey = key;
    lastTime = now;
    send(report);
  };
}
