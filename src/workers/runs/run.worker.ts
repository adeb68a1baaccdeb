import { isTableRun } from '../../methods/verifiable-rl/studio/config.ts';
import { prepareRun } from './prepare.ts';
import type { RunWorker } from './protocol.ts';
import { serve } from '../serve.ts';
import { Session } from './session.ts';
import { startOf, withWayBack } from './start.ts';

/** A browser does not freeze a hidden tab that holds a Web Lock. Shared, so that other tabs can train too. */
const TRAINING_LOCK = 'rollout-studio:training';

/** A browser that allows no storage allows no locks either. */
async function unfrozen<Result>(work: () => Promise<Result>): Promise<Result> {
  const refused = await navigator.locks.query().then(
    () => false,
    () => true,
  );
  return refused ? work() : navigator.locks.request(TRAINING_LOCK, { mode: 'shared' }, work);
}

let session: Session;

serve<RunWorker>({
  async prepare(request, onUpdate, mayRun) {
    const run = await unfrozen(async () => {
      const start = await startOf(request);
      try {
        if (!isTableRun(start.config)) return await prepareRun(start, onUpdate, mayRun);
        return await (await import('./prepare-table.ts')).prepareTableRun(start, onUpdate);
      } catch (error) {
        throw withWayBack(error, start);
      }
    });
    session = new Session(run, onUpdate);
    return { ...(await run.keeping.history()), id: run.keeping.id, ...session.steered, status: 'training' };
  },
  train: () => unfrozen(() => session.train()),
  pause: () => session.pause(),
  resume: (judgeKeys) => session.resume(judgeKeys),
  stop: (fault) => session.stop(fault),
  adjust: (changes) => session.adjust(changes),
  export: (format, onProgress) => session.export(format, onProgress),
});
