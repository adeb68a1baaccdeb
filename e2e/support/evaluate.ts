/** The Evaluate screen, in the words of its user. */
import { expect, type Locator } from '@playwright/test';
import { FIRST_STEP, type Studio } from './studio.ts';

type MetricsFile = Record<string, Record<string, number | null>>;

export class Evaluate {
  readonly panel: Locator;
  readonly header: Locator;
  readonly status: Locator;
  readonly start: Locator;

  constructor(private readonly studio: Studio) {
    this.panel = studio.page.getByRole('region', { name: 'Evaluate', exact: true });
    this.header = studio.page.getByRole('region', { name: 'Evaluation', exact: true });
    this.status = this.header.getByRole('status');
    this.start = this.panel.getByRole('button', { name: 'Evaluate', exact: true });
  }

  /** Presses Evaluate, and waits for the scores. Fails at once, with the message, if the evaluation does. */
  async run(): Promise<void> {
    await this.start.click();
    await expect(this.start).toBeDisabled();
    await this.finished();
  }

  async finished(): Promise<void> {
    await expect(this.start).toBeEnabled(FIRST_STEP);
    expect(await this.studio.error.allInnerTexts()).toEqual([]);
    await expect(this.status).toHaveText('Finished');
    await expect(this.studio.page.getByRole('group', { name: 'Table of scores' })).toContainText(/\d to −?\d/);
  }

  /** A line of the table: each model's cell, and then the baseline's. */
  cells(metric: string): Locator {
    const { page } = this.studio;
    const header = page.getByRole('rowheader', { name: new RegExp(`^${metric}( lower is better)?$`) });
    return page.getByRole('row').filter({ has: header }).getByRole('cell');
  }

  async file(name: string): Promise<string> {
    await this.header.getByRole('button', { name: 'Download', exact: true }).click();
    return (await this.studio.saved(this.header.getByRole('button', { name }))).text;
  }

  async metrics(): Promise<MetricsFile> {
    return JSON.parse(await this.file('metrics.json')) as MetricsFile;
  }
}
