/**
 * The site's content security policy. Only its own scripts run, with no eval. It may connect anywhere, because users
 * name their own Hub and their own judge, which may be on their network.
 */
export const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "worker-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "connect-src 'self' blob: data: https: http:",
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

/** With these, a page is *isolated*, and its workers may share memory. What it fetches from elsewhere needs CORS, as it does anyway. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** Of every file of the site. */
export const SITE_HEADERS = { 'Content-Security-Policy': CONTENT_POLICY, ...ISOLATION_HEADERS };
