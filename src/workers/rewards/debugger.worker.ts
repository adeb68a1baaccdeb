/** The reward debugger of one stored run. It is a worker of its own, so that closing it ends its sandboxes and frees the rollouts. */
import { InputError } from '../../base/errors.ts';
import { rulesOf } from '../../data/keys.ts';
import { dataNeeds } from '../../methods/registry.ts';
import { sandboxedScorer } from '../../rewards/custom.ts';
import { RewardDebugger } from '../../runs/debugger/debugger.ts';
import type { StoredGroup } from '../../runs/debugger/rank.ts';
import { SAMPLES_FILE } from '../../runs/folder/logs.ts';
import type { ShownGroup } from '../../runs/folder/shown.ts';
import { openSplits } from '../../runs/splits.ts';
import { readLog } from '../../storage/run-logs.ts';
import { changeRun, getRun } from '../../storage/runs.ts';
import { withDatabase } from '../database.ts';
import { browserHost } from '../host.ts';
import type { Activity } from '../protocol.ts';
import { storedConfig } from '../runs/stored.ts';
import { serve, throttled } from '../serve.ts';
import type { DebuggerWorker } from './protocol.ts';
import { openSandbox } from './starter.ts';

let opened: RewardDebugger;
let runId: number;
/** That of the latest review. */
let report: (activity: Activity) => void = () => undefined;

function sampledGroups(id: number): Promise<StoredGroup[]> {
  return withDatabase(async (database) => {
    const groups: StoredGroup[] = [];
    for await (const lines of readLog(database, id, SAMPLES_FILE)) {
      for (const { step, cases } of lines.map((line) => JSON.parse(line) as { step: number; cases: ShownGroup[] }))
        groups.push(...cases.map((each, group) => ({ ...each, step, group })));
    }
    return groups;
  });
}

serve<DebuggerWorker>({
  async open(id, origins) {
    const run = await withDatabase((database) => getRun(database, id));
    const [config, groups] = [storedConfig(run), await sampledGroups(id)];
    if (groups.length === 0) throw new InputError(`This run has no ${SAMPLES_FILE}, so there are no rollouts to rank.`);
    runId = id;
    opened = new RewardDebugger(groups, config, {
      async openScorer(name, code) {
        const sandbox = await openSandbox(name, code);
        return { ...sandbox, scorer: await sandboxedScorer(name, code, () => Promise.resolve(sandbox.reward)) };
      },
      async trainingRows() {
        const host = browserHost({ ...origins, onActivity: (activity) => report(activity) });
        const keys = { ...config, ...dataNeeds(config), seesImages: groups.some(({ images }) => images) };
        return (await openSplits(host, keys, rulesOf(run.facts))).train;
      },
      onProgress: (label, fraction) => report({ label, fraction }),
    });
  },
  async review(rewards, view, onActivity) {
    report = throttled(onActivity, ({ label }) => label);
    const { pairs, facts } = await withDatabase((database) => getRun(database, runId));
    return opened.review(rewards, pairs ?? facts.pairs ?? [], view);
  },
  csv: (rewards) => opened.csv(rewards),
  async markPair(pair, isKept) {
    // Marking two replies the other way round replaces the earlier mark.
    const keyOf = ({ step, group, better, worse }: typeof pair): string =>
      [step, group, Math.min(better, worse), Math.max(better, worse)].join();
    await withDatabase((database) =>
      changeRun(database, runId, ({ facts, pairs = facts.pairs ?? [] }) => ({
        pairs: [...pairs.filter((other) => keyOf(other) !== keyOf(pair)), ...(isKept ? [pair] : [])],
      })),
    );
  },
});
