import { until } from '../testing.ts';
import { expect, it } from 'vitest';
import { allowReward } from '../rewards/consent.ts';
import { failedRewards } from '../runs/ResumeDialog.tsx';
import { setValues } from './draft.ts';
import { resumeStoredRun, startRun, useRun } from './run.ts';
import { studio } from './studio.ts';

// A reward is tried on a smaller group before its run is stored.
const BROKEN = 'export default ({ group }) => (group.length === 5 ? missing : 0);';
const MENDED = 'export default ({ tokens }) => tokens;';

it('a run that failed in its reward is failed in its zip too, and goes on with the mended code', async () => {
  const ended = (status: string): Promise<void> => until(() => expect(useRun.getState().run?.status).toBe(status));
  for (const code of [BROKEN, MENDED]) await allowReward(code);
  setValues({ num_generations: 5, per_device_train_batch_size: 5, max_steps: 1, eval_sample_size: 0 });
  setValues({ custom_rewards: { mine: BROKEN }, reward_funcs: ['mine'] });
  await startRun();
  await ended('failed');

  const { zip } = (await studio.call((api) => api.runZip(useRun.getState().run!.id, () => undefined)))!;
  await studio.call((api) => api.importRun(new File([zip], 'run.zip'), () => undefined));
  const [copy] = await studio.call((api) => api.listRuns());
  expect(copy).toMatchObject({ id: 2, status: 'failed', error: expect.stringContaining('missing') });
  expect(failedRewards(copy)).toEqual([['mine', BROKEN]]);

  await resumeStoredRun({ id: copy.id, changes: { custom_rewards: { mine: MENDED } } });
  await ended('finished');
  expect(useRun.getState().run?.notices).toContain('After step 0, the reward mine has other code.');
  await resumeStoredRun({ id: copy.id, changes: { max_steps: 2, custom_rewards: { mine: BROKEN } } });
  expect(useRun.getState().startError).toContain('began with another config: custom_rewards');
});
