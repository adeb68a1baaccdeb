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
