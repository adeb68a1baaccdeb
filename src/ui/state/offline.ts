/** After the page has loaded, so that the copy does not slow the first visit. The site works without it. */
export function keepForOffline(): void {
  if (!import.meta.env.PROD || !('serviceWorker' in navigator)) return;
  addEventListener('load', () => void navigator.serviceWorker.register('service-worker.js').catch(() => undefined));
}
