/** The reward that is open in the editor, and how it goes into the Train form. */
import { create } from 'zustand';
import { isRewardPath } from '../../config/custom-rewards.ts';
import { methodOf, type TrainConfig } from '../../methods/registry.ts';
import type { ConfigValues } from '../../workers/config/protocol.ts';
import { leaveOtherKind } from '../data/train-data.ts';
import { setValues, useDraft } from '../state/draft.ts';
import { goTo } from '../state/screen.ts';
import { studio } from '../state/studio.ts';
import { openScript, scriptKeyOf } from '../turns/editor.ts';
import { allowReward } from './consent.ts';

interface EditedReward {
  readonly name: string;
  readonly weight: number;
  readonly code: string;
}

export interface Opened extends Omit<EditedReward, 'code'> {
  /** Without it, the editor offers its templates. */
  readonly code?: string;
  /** The name of the reward that saving replaces. */
  readonly replaces?: string;
  /** The file that the code was just read from. */
  readonly fileName?: string;
}

export const useRewardEditor = create<{ readonly opened?: Opened }>(() => ({}));

export function openEditor(opened: Opened | undefined): void {
  useRewardEditor.setState({ opened });
}

/** If the form's method pays rewards of its own in place of the list: why, and the keys that end that. */
export function unpaidOf(config: TrainConfig): { why: string; toPay: ConfigValues } | undefined {
  const why = methodOf(config).whyUnpaid?.(config);
  return why === undefined ? undefined : { why, toPay: methodOf(config).toPayRewards ?? {} };
}

export function weightOf(config: TrainConfig, name: string): number | undefined {
  return config.reward_weights[config.reward_funcs.indexOf(name)];
}

function setRewards(
  weights: readonly (readonly [string, number])[],
  custom: readonly (readonly [string, string])[],
  others?: ConfigValues,
): void {
  setValues({
    ...others,
    reward_funcs: weights.map(([name]) => name),
    reward_weights: weights.map(([, weight]) => weight),
    custom_rewards: Object.fromEntries(custom),
  });
}

function without(config: TrainConfig, gone: string | undefined): Parameters<typeof setRewards> {
  return [
    config.reward_funcs
      .map((name, index) => [name, config.reward_weights[index]] as const)
      .filter(([name]) => name !== gone),
    Object.entries(config.custom_rewards).filter(([name]) => name !== gone),
  ];
}

export async function saveReward(
  config: TrainConfig,
  { name, weight, code }: EditedReward,
  replaces?: string,
): Promise<void> {
  await allowReward(code);
  const [weights, custom] = without(config, replaces);
  setRewards([...weights, [name, weight]], [...custom, [name, code]], unpaidOf(config)?.toPay);
}

/** `others` are any keys that change with it. */
export function removeReward(config: TrainConfig, name: string, others?: ConfigValues): void {
  const [weights, custom] = without(config, name);
  setRewards(weights, custom, others);
}

/** Shows a file's code in the editor. Nothing runs until the user tries or saves it. */
export async function receiveReward(file: File): Promise<void> {
  const code = await studio.call((api) => api.readReward(file));
  await leaveOtherKind();
  // Asked for afresh, since a config that was dropped with this file may have only just arrived.
  const { config } = await studio.call((api) => api.resolve(useDraft.getState().draft));
  goTo('train');
  const key = Object.values(config.custom_rewards).some((value) => value.trim().endsWith(file.name))
    ? undefined
    : scriptKeyOf(config, file.name, code);
  if (key) return openScript({ key, file: { name: file.name, code } });
  const stem = file.name
    .replace(/\.\w+$/, '')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '_');
  const named = Object.entries(config.custom_rewards).find(
    ([name, value]) => name === stem || (isRewardPath(value) && value.trim().split(/[\\/]/).at(-1) === file.name),
  )?.[0];
  const name = named ?? stem;
  openEditor({ name, code, weight: weightOf(config, name) ?? 1, replaces: named, fileName: file.name });
}
