import { FIRST_STEP, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

test.use({ preset: 'starter-grpo' });

test('a run goes on once its reward is mended, trains longer, and is left by the Playground when deleted', async ({
  studio,
  page,
}) => {
  const dialog = page.getByRole('dialog');
  const write = async (code: string): Promise<void> => {
    await dialog.getByLabel('JavaScript').fill(code);
    await studio.button('Use this reward').click();
  };
  await studio.setYaml({ ...TINY_RUN, num_generations: 5, per_device_train_batch_size: 5, eval_sample_size: 0 });
  await studio.button('Write your own').click();
  await write('export default ({ group }) => (group.length === 5 ? missing : 0);');
  await expect(studio.button('Edit my_reward')).toBeVisible();
  await studio.button('Train').click();
  await expect(studio.status).toHaveText('Failed', FIRST_STEP);

  await studio.button('Edit my_reward').click();
  await write('export default () => 1;');
  await studio.button('Resume').click();
  await expect(dialog.getByLabel('Code of my_reward')).toHaveValue('export default () => 1;');
  await studio.audit('resume-mended');
  await dialog.getByRole('button', { name: 'Resume' }).click();
  await expect(studio.status).toHaveText('Finished', FIRST_STEP);

  await studio.button('Train longer').click();
  await dialog.getByRole('button', { name: 'Resume' }).click();
  await expect(studio.run).toContainText('FinishedStep 4 of 4', FIRST_STEP);

  await studio.button('Checkpoints').click();
  await studio.checkpoint('Final').getByRole('button', { name: 'Try' }).click();
  await expect(page.getByText(/^Example 1 of/)).toBeVisible();
  await studio.button('Ask').dblclick();
  await expect(page.getByRole('status')).toHaveText('Answered', FIRST_STEP);

  await studio.open('Runs');
  await studio.button(/^Delete ./).click();
  await studio.button('Delete').click();
  await studio.open('Playground');
  await expect(page.getByRole('combobox', { name: 'Model', exact: true })).toHaveValue('starter');
});
