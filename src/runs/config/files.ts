/** Keys that name a file. */
import type { ByteSource } from '../../base/bytes.ts';
import { InputError, messageOf } from '../../base/errors.ts';
import { isRewardPath } from '../../config/custom-rewards.ts';
import { SCRIPT_KEYS } from '../../config/turns.ts';
import { methodOf, type ConfigKey, type TrainConfig } from '../../methods/registry.ts';
import { readCode } from '../../rewards/custom.ts';

/** Puts what each file holds in the place of its path, so that a run's own config says what the run did. */
export async function withFiles(
  config: TrainConfig,
  open: (path: string) => Promise<ByteSource>,
): Promise<TrainConfig> {
  const naming = (place: string) => (error: unknown) => {
    throw new InputError(`${place}: ${messageOf(error)}`);
  };
  const rewards = { ...config.custom_rewards };
  for (const [name, value] of Object.entries(rewards)) {
    if (isRewardPath(value))
      rewards[name] = await open(value.trim())
        .then(readCode)
        .catch(naming(`custom_rewards, ${name}`));
  }
  const values: Record<string, unknown> = { custom_rewards: rewards };
  for (const key of SCRIPT_KEYS) {
    const path = config[key]?.trim() ?? '';
    if (isRewardPath(path)) values[key] = await open(path).then(readCode).catch(naming(key));
  }
  for (const [key, read] of Object.entries(methodOf(config).fileKeys ?? {})) {
    const path = config[key as ConfigKey];
    if (typeof path === 'string') values[key] = await read(await open(path).catch(naming(key)));
  }
  return { ...config, ...values };
}
