import { blobSource } from '../../../../base/bytes.ts';
import { checkRewards } from '../../../../eval/reward-check.ts';
import { readLabelled } from '../../../../methods/rlpr/responses.ts';
import { browserGpu } from '../../../../workers/browser-gpu.ts';
import { lazyDatabase } from '../../../../workers/database.ts';
import { downloadActivity, modelResolver } from '../../../../workers/models/sources.ts';
import { serve, throttled } from '../../../../workers/serve.ts';
import type { RewardCheckWorker } from './connect.ts';

serve<RewardCheckWorker>({
  async run({ file, model, judge, settings: values, hub, appUrl }, onActivity) {
    const report = throttled(onActivity, ({ label }) => label);
    const labelled = await readLabelled(blobSource(file.name, file));
    const resolve = modelResolver({
      ...{ hub, appUrl, database: lazyDatabase() },
      onProgress: (download) => report(downloadActivity(download)),
    });
    const settings = values && [{ source: 'Train panel', values }];
    return checkRewards({ labelled, model, judge, settings }, resolve, await browserGpu(), (done, total) =>
      report({ label: 'scoring', fraction: done / total }),
    );
  },
});
