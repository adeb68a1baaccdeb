/** `rollout serve`. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../base/errors.ts';
import { packagePath } from '../paths.ts';
import { serveFolder } from '../static-server.ts';
import { printResult, say } from '../terminal.ts';

export interface ServeOptions {
  readonly port: number;
}

export async function serve({ port }: ServeOptions): Promise<void> {
  const site = packagePath('dist/app');
  if (!existsSync(join(site, 'index.html'))) {
    throw new InputError(
      `${site}: the app has not been built. Run "npm run build", or "npm start" to build and serve.`,
    );
  }
  const server = await serveFolder(site, port).catch((error: unknown) => {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    throw new InputError(`Port ${port} is in use. Choose another with --port; browsers keep each port's data apart.`);
  });
  say('Rollout Studio is running. Open this address in a browser; Ctrl-C stops it.');
  printResult(server.url);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void server.close());
}
