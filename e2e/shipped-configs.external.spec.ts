import { expect, repoPath, test } from './support/test.ts';

test("the paper's training configs load unchanged, and get their verdict offline", async ({ studio, page }) => {
  for (const name of ['rlcr_multi.yaml', 'rlvr_multi.yaml']) {
    await studio.drop(repoPath(`../shared/configs/${name}`));
    const report = page.getByRole('dialog', { name });
    await expect(report).toContainText('15 mean nothing here, none is unknown');
    await expect(report).toContainText('Qwen/Qwen3-8B does not fit: this run needs at least 124 GiB');
    await expect(report.getByRole('region', { name: 'Missing data' })).toContainText('mehuldamani/medDataset_25k');
    await studio.button('Switch to SmolLM2-135M').click();
    await expect(report).toContainText('SmolLM2-135M-Instruct fits');
    await studio.button('Done').click();
    await expect(page.getByLabel('Steps', { exact: true })).toHaveValue('40');
    await expect(studio.error).toBeHidden();
  }
});
