import { browserGpu } from '../browser-gpu.ts';
import { withLazyDatabase } from '../database.ts';
import { serve } from '../serve.ts';
import { answer } from './answer.ts';
import { LoadedModels } from './loaded-models.ts';
import type { PlaygroundWorker } from './protocol.ts';

const models = new LoadedModels(() => browserGpu());

let asking: AbortController | undefined;
let queue: Promise<unknown> = Promise.resolve();

function inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.catch(() => undefined);
  return result;
}

serve<PlaygroundWorker>({
  ask(request, onUpdate) {
    const { signal } = (asking = new AbortController());
    return inTurn(() => withLazyDatabase((database) => answer(request, { models, database, signal, onUpdate })));
  },
  stop: () => asking?.abort(),
  unload: () => inTurn(() => models.unload()),
});
