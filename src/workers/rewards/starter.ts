/** A user's reward runs in a worker of its own, which is ended if a call takes too long. */
import { InputError } from '../../base/errors.ts';
import {
  TIME_LIMIT_MILLISECONDS,
  titleOf,
  tooSlow,
  type SandboxedReward,
  type StartReward,
} from '../../rewards/sandbox/contract.ts';
import { isOwnScript } from '../../tasks/starters/scripts.ts';
import { connect } from '../connect.ts';
import type { MayRunReward, SandboxWorker } from './protocol.ts';

export interface Sandbox {
  /** One call at a time. Once it has failed, the sandbox is closed. */
  readonly reward: SandboxedReward;
  close(): void;
}

export async function openSandbox(name: string, code: string): Promise<Sandbox> {
  const thread = new Worker(new URL('./sandbox.worker.ts', import.meta.url), { type: 'module', name: 'sandbox' });

  const worker = connect<SandboxWorker>(thread);
  await worker.call((api) => api.load(name, code));

  const reward: SandboxedReward = async (input) => {
    let late = false;
    const timer = setTimeout(() => {
      late = true;
      worker.close();
    }, TIME_LIMIT_MILLISECONDS);
    try {
      return await worker.call((api) => api.call(input));
    } catch (error) {
      worker.close();
      if (late) throw tooSlow(name);
      // An error keeps its name between workers, but not its class.
      throw error instanceof Error && error.name === 'InputError' ? new InputError(error.message) : error;
    } finally {
      clearTimeout(timer);
    }
  };
  return { reward, close: () => worker.close() };
}

/** Its sandboxes last as long as the worker that starts them, unless it closes those in `opened`. */
export function rewardStarter(mayRun: MayRunReward, opened: Sandbox[] = []): StartReward {
  return async (name, code) => {
    if (!(isOwnScript(code) || (await mayRun(name, code))))
      throw new InputError(`${titleOf(name)}: you did not allow it to run.`);
    const sandbox = await openSandbox(name, code);
    opened.push(sandbox);
    return sandbox.reward;
  };
}
