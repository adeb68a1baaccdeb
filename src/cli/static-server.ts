/** Serves a folder of static files to this machine only. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import sirv from 'sirv';
import { SITE_HEADERS } from '../base/content-policy.ts';

export interface StaticServer {
  /** Ends in a slash. */
  readonly url: string;
  close(): Promise<void>;
}

/** Port 0 takes any free one. A missing file is a 404, never index.html, which the app would take for a model's file. */
export async function serveFolder(
  folder: string,
  port: number,
  headers: Record<string, string> = SITE_HEADERS,
): Promise<StaticServer> {
  // `dev` looks each file up when it is asked for, so a new build is served; with `etag`, browsers ask every time.
  const files = sirv(folder, { dev: true, etag: true });
  const server = createServer((request, response) => {
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      response.writeHead(405, { Allow: 'GET, HEAD' }).end();
      return;
    }
    // Files are sent whole: sirv answers `bytes=-8` with the first nine bytes, and throws on `bytes=3-1`.
    delete request.headers.range;
    response.setHeaders(new Map(Object.entries({ ...headers, 'X-Content-Type-Options': 'nosniff' })));
    files(request, response);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://localhost:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((closed) => {
        server.close(() => closed());
        server.closeAllConnections();
      }),
  };
}
