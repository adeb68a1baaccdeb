import { blobSource } from '../../../../base/bytes.ts';
import { checkRewards, readLabelled } from '../../../../methods/rlpr/reward-check.ts';
import type { OpenModel } from '../../../../rewards/judge/reader.ts';
import { settingsUnder } from '../../../../runs/generate.ts';
import { openNamedModel } from '../../../../runs/open-model.ts';
import { browserHost } from '../../../../workers/host.ts';
import { serve } from '../../../../workers/serve.ts';
import type { RewardCheckWorker } from './connect.ts';

serve<RewardCheckWorker>({
  async run({ file, model, judge, settings: values, hub, appUrl }, onActivity) {
    const host = browserHost({ hub, appUrl, onActivity });
    const labelled = await readLabelled(blobSource(file.name, file));
    const config = await settingsUnder('rlpr', model, host.resolveModel, values && [{ source: 'Train panel', values }]);
    const open: OpenModel = (name, options) => openNamedModel(name, host.resolveModel, options);
    return checkRewards({ labelled, model, judge, config }, open, await host.requestGpu(), (done, total) =>
      host.onProgress({ phase: 'scoring', done, total }),
    );
  },
});
