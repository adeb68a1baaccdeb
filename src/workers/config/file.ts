import { blobSource } from '../../base/bytes.ts';
import { InputError } from '../../base/errors.ts';
import { checkYamlSize } from '../../config/yaml-limits.ts';
import { readLines } from '../../data/text.ts';
import { isConfigKey } from '../../methods/registry.ts';
import { reportKeys } from '../../runs/config/report.ts';
import { parseConfigYaml } from '../../runs/config/yaml.ts';
import type { BaseFile } from './protocol.ts';

/** Refuses what is no training config at all. Faults in single keys are left for the report, where they can be mended. */
export async function readConfig(file: File): Promise<BaseFile> {
  const { name } = file;
  checkYamlSize(file.size, name);
  const lines: string[] = [];
  for await (const { text } of readLines(blobSource(name, file))) lines.push(text);
  const text = lines.join('\n');
  const { applied, faults } = reportKeys(parseConfigYaml(text, name));
  if (applied.length === 0 && !faults.some(({ key, rename }) => rename ?? isConfigKey(key))) {
    throw new InputError(
      `${name}: none of its keys is a training setting. A training config is one flat mapping with TRL's names, such ` +
        'as model_name_or_path. A file for Accelerate or DeepSpeed is not needed here.',
    );
  }
  return { name, text };
}
