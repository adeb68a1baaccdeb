import { FIRST_STEP, Studio, TINY_RUN } from './support/studio.ts';
import { expect, test } from './support/test.ts';

test.use({ preset: 'starter-grpo' });

test('a sweep goes on past a failed run, a reload and a killed tab, and trains each run once', async ({
  studio,
  page,
  context,
}) => {
  const dialog = page.getByRole('dialog', { name: 'Sweep' });
  await studio.setYaml({ ...TINY_RUN, max_steps: 150, eval_steps: 50 });
  await studio.setSweep({ lerning_rate: '1e-3' }, 2);
  await expect(dialog.getByRole('alert')).toContainText('The nearest is learning_rate');
  await studio.button('Cancel').click();
  await studio.setSweep({ dataset_name: 'gone.csv, starter:animals', beta: '0' }, 3);
  await expect(dialog.getByRole('status')).toHaveText(/^2 settings × 3 seeds\. About .* in all/, FIRST_STEP);
  await studio.audit('sweep');
  await studio.button('Train 6 runs').click();

  const training = (tab: Studio, seed: number): Promise<void> =>
    expect(tab.run).toContainText(new RegExp(`seed=${seed}.*RunningStep [1-9]`), FIRST_STEP);
  await training(studio, 42);
  await studio.button('Stop').click();
  await expect(studio.queue).toContainText(/0 of 6 finished, 1 failed.*About .* left.*You stopped a run.*gone\.csv/);
  await studio.audit('queue');
  await studio.button('Continue the queue').click();
  await training(studio, 42);
  page.on('dialog', (question) => void question.accept());
  await page.reload();

  await training(studio, 43);
  const address = page.url();
  await page.goto('chrome://crash').catch(() => undefined);
  const next = new Studio(await context.newPage());
  await next.page.goto(address);
  await expect(next.queue.getByRole('status')).toHaveText('3 of 6 finished, 3 failed', FIRST_STEP);
  await next.open('Runs');
  await expect(next.page.getByRole('list', { name: 'Runs', exact: true }).getByRole('listitem')).toHaveText(
    [44, 43, 42].map((seed) => new RegExp(`seed=${seed}Finished · step 150 of 150`)),
  );
});
