/** The app's page, in the words of its user. */
import { readFile } from 'node:fs/promises';
import { expect, test, type Locator, type Page, type Worker } from '@playwright/test';
import { audit } from './audit.ts';
import { readExport, type Export } from './export.ts';

/** Every shader is compiled before the first step ends. */
export const FIRST_STEP = { timeout: 120_000 };

/** Steps that take a moment even on a software adapter. */
export const TINY_RUN = {
  num_generations: 4,
  per_device_train_batch_size: 8,
  gradient_accumulation_steps: 1,
  eval_sample_size: 4,
  num_generations_eval: 1,
  max_steps: 2,
};

export class Studio {
  /** Every URL that the page or its workers have asked for. */
  readonly requests: string[] = [];

  constructor(readonly page: Page) {}

  button(name: string | RegExp): Locator {
    return this.page.getByRole('button', { name, exact: true });
  }

  get run(): Locator {
    return this.page.getByRole('region', { name: 'Run', exact: true });
  }

  get status(): Locator {
    return this.run.getByRole('status');
  }

  get error(): Locator {
    return this.page.getByRole('alert');
  }

  chart(title: string): Locator {
    return this.page.getByRole('figure', { name: title, exact: true });
  }

  /** The worker of the newest run. */
  get runWorker(): Worker {
    return this.page.workers().findLast((worker) => worker.url().includes('run.worker'))!;
  }

  async open(
    screen: 'Train' | 'Rollouts' | 'Runs' | 'Evaluate' | 'Playground' | 'Library' | 'Benchmark',
  ): Promise<void> {
    await this.page.getByRole('navigation', { name: 'Screens' }).getByRole('link', { name: screen }).click();
  }

  async choosePreset(name: string): Promise<void> {
    await this.page.getByLabel('Preset').selectOption(name);
  }

  audit(name: string): Promise<void> {
    return audit(this.page, name);
  }

  async step(): Promise<number> {
    return Number(/Step (\d+) of/.exec(await this.run.innerText())?.[1] ?? 0);
  }

  async unfold(title: string): Promise<void> {
    const summary = this.page.locator('summary', { hasText: title });
    if ((await summary.locator('..').getAttribute('open')) === null) await summary.click();
  }

  async setYaml(settings: string | Record<string, unknown>): Promise<void> {
    const lines = (values: object): string[] =>
      Object.entries(values).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
    await this.unfold('Any other key');
    await this.page
      .getByLabel('YAML settings')
      .fill(typeof settings === 'string' ? settings : lines(settings).join('\n'));
  }

  /** Fills in the Sweep dialog, and leaves it open. */
  async setSweep(grid: Record<string, string>, seeds: number): Promise<void> {
    await this.button('Sweep').click();
    for (const [index, [key, values]] of Object.entries(grid).entries()) {
      if (index > 0) await this.button('Add a key').click();
      const row = this.page.getByRole('group', { name: `Swept key ${index + 1}` });
      await row.getByLabel('Key', { exact: true }).fill(key);
      await row.getByLabel('Values').fill(values);
    }
    await this.page.getByLabel('Seeds').fill(String(seeds));
  }

  get queue(): Locator {
    return this.page.getByRole('region', { name: 'Queue', exact: true });
  }

  async setHub(address: string, token = ''): Promise<void> {
    await this.unfold('Hub');
    await this.page.getByLabel('Hub address').fill(address);
    await this.page.getByLabel('Hub token').fill(token);
  }

  /** Drags files or folders in from the disk. The browser makes the events, so they are the ones a user's drop gives. */
  async drop(...files: string[]): Promise<void> {
    await expect(this.page.locator('.status-adapter[data-kind]')).toBeVisible();
    const devtools = await this.page.context().newCDPSession(this.page);
    const drag = { x: 700, y: 300, data: { items: [], files, dragOperationsMask: 1 } };
    await devtools.send('Input.dispatchDragEvent', { ...drag, type: 'dragEnter' });
    await devtools.send('Input.dispatchDragEvent', { ...drag, type: 'dragOver' });
    await expect(this.page.getByText('Drop to add')).toBeVisible();
    await devtools.send('Input.dispatchDragEvent', { ...drag, type: 'drop' });
    await expect(this.page.getByText('Drop to add')).toBeHidden();
    await devtools.detach();
  }

  /** Fails at once, with the message, if the run does. */
  async finished(options = FIRST_STEP): Promise<void> {
    await expect(this.status.filter({ hasText: 'Finished' }).or(this.error).first()).toHaveText(/./, options);
    expect(await this.error.allInnerTexts()).toEqual([]);
  }

  /** The file that a click downloads, in the test's own folder. */
  async saved(click: Locator): Promise<{ name: string; path: string; text: string }> {
    const [download] = await Promise.all([this.page.waitForEvent('download', { timeout: 300_000 }), click.click()]);
    const name = download.suggestedFilename();
    const path = test.info().outputPath('downloads', name);
    await download.saveAs(path);
    return { name, path, text: name.endsWith('.zip') ? '' : await readFile(path, 'utf8') };
  }

  async downloaded(click: Locator): Promise<Export> {
    const { name, path } = await this.saved(click);
    return readExport(name, await readFile(path));
  }

  /** A row of the Runs screen's table. */
  checkpoint(name: string): Locator {
    const header = this.page.getByRole('rowheader', { name: new RegExp(`^${name}( best)?$`) });
    return this.page.getByRole('region', { name: 'Checkpoints' }).getByRole('row').filter({ has: header });
  }

  async export(format: 'PEFT adapter' | 'Merged model' | 'Both networks'): Promise<Export> {
    await this.button('Export').click();
    return this.downloaded(this.button(new RegExp(`^${format}`)));
  }
}
