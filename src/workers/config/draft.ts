/** From the Train panel's form to a checked config. */
import { blobSource } from '../../base/bytes.ts';
import { InputError, messageOf, orNothing } from '../../base/errors.ts';
import { checkYamlSize } from '../../config/yaml-limits.ts';
import { readWholeText } from '../../data/text.ts';
import { isConfigKey, methodOf, PRESETS, taskFor } from '../../methods/registry.ts';
import { reportKeys, withoutFaults } from '../../runs/config/report.ts';
import type { ConfigLayer } from '../../runs/config/layers.ts';
import { resolveConfig } from '../../runs/config/resolve.ts';
import { parseConfigYaml } from '../../runs/config/yaml.ts';
import { layersOf, promptsPerStep, settled, sourceLayer } from './edits.ts';
import type { BaseFile, Draft, DraftReview, ResolvedDraft } from './protocol.ts';

/** No config may have an empty list of rewards, but the form has one until a reward is chosen. */
const STAND_IN = { source: 'Train panel', values: { reward_funcs: ['accuracy'], reward_weights: [1] } };

function resolveOver(bottom: ConfigLayer, { preset, base, isOwnTask, edits }: Draft): ResolvedDraft {
  const isEmptied = edits.some(({ key, value }) => key === 'reward_funcs' && JSON.stringify(value) === '[]');
  const { config, notices } = resolveConfig([...layersOf(bottom, edits), ...(isEmptied ? [STAND_IN] : [])]);
  const ownTitle = `${methodOf(config).title} on ${config.dataset_name || 'your own prompts'}`;
  return {
    config: isEmptied ? { ...config, reward_funcs: [], reward_weights: [] } : config,
    notices,
    promptsPerStep: promptsPerStep(config),
    prompt: config.system_prompt ?? (methodOf(config).kind ? '' : taskFor(config).systemPrompt),
    title: config.run_name ?? base?.name ?? (isOwnTask ? ownTitle : PRESETS[preset].title),
    name: config.run_name ?? base?.name.replace(/\.(ya?ml|json)$/i, '') ?? (isOwnTask ? 'own-prompts' : preset),
  };
}

export function resolveDraft(draft: Draft): ResolvedDraft {
  return resolveOver(sourceLayer(draft), settled(draft));
}

export function reviewDraft(given: Draft): DraftReview {
  const draft = settled(given);
  const review = (resolved: ResolvedDraft | undefined): DraftReview => ({
    settled: draft,
    resolved,
    report: draft.base && orNothing(() => reportKeys(sourceLayer(draft), resolved?.config)),
  });
  try {
    return review(resolveOver(sourceLayer(draft), draft));
  } catch (error) {
    const resolved = orNothing(() => resolveOver(withoutFaults(sourceLayer(draft)), draft));
    return { ...review(resolved), error: messageOf(error) };
  }
}

/** Refuses what is no training config at all. Faults in single keys are left for the report, where they can be mended. */
export async function readConfig(file: File): Promise<BaseFile> {
  const { name } = file;
  checkYamlSize(file.size, name);
  const text = await readWholeText(blobSource(name, file));
  const { applied, faults } = reportKeys(parseConfigYaml(text, name));
  if (applied.length === 0 && !faults.some(({ key, rename }) => rename ?? isConfigKey(key))) {
    throw new InputError(
      `${name}: none of its keys is a training setting. A training config is one flat mapping with TRL's names, such ` +
        'as model_name_or_path. A file for Accelerate or DeepSpeed is not needed here.',
    );
  }
  return { name, text };
}
