/** `rollout push`. An export's folder may hold the user's own files too, so only those of an export are sent. */
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError } from '../../base/errors.ts';
import { isStarterModel } from '../../base/starters.ts';
import { sum } from '../../base/statistics.ts';
import { methodOf } from '../../methods/registry.ts';
import { ADAPTER_CONFIG_FILE } from '../../model/adapter.ts';
import { PROCESSOR_TEMPLATE_FILE } from '../../model/chat-template.ts';
import { TOKENIZER_FILES } from '../../model/tokenizer.ts';
import { BASE_FOLDER } from '../../runs/export/export.ts';
import { MODEL_CARD_FILE } from '../../runs/export/model-card.ts';
import { checkedTarget, pushFiles, type PushedFile } from '../../runs/export/push.ts';
import { RUN_FILE } from '../../runs/folder/run-file.ts';
import { readTrainedWith, TRAINED_WITH_FILE } from '../../runs/folder/trained-with.ts';
import { OTHER_CARD_FILE } from '../export-folder.ts';
import { folderFiles, namesIn, statOf } from '../folder.ts';
import { hubAccess } from '../models.ts';
import { megabytes, printResult, say, showProgress } from '../terminal.ts';

export interface PushFlags {
  readonly repo: string;
  readonly public?: boolean;
}

const WEIGHTS = /^[^.].*\.(safetensors|gguf)$/;
const SMALL_FILES = [
  ...[
    ADAPTER_CONFIG_FILE,
    'config.json',
    'generation_config.json',
    'preprocessor_config.json',
    'processor_config.json',
  ],
  ...[...TOKENIZER_FILES, PROCESSOR_TEMPLATE_FILE, TRAINED_WITH_FILE, 'Modelfile', 'LICENSE'],
];

const isExported = (name: string): boolean => WEIGHTS.test(name) || SMALL_FILES.includes(name);

/** By their paths in the repository, the paths in the folder. */
async function exportIn(folder: string): Promise<Map<string, string>> {
  const names = await namesIn(folder);
  function refuse(why: string): never {
    throw new InputError(`${folder}: ${why}. Upload a folder that "rollout export" wrote as adapter, merged or gguf.`);
  }
  if (names.length === 0) refuse('there is no such folder, or it is empty');
  if (names.includes(RUN_FILE)) refuse("this is a run's folder, which holds samples of its data");
  if (names.includes('train.py') && names.includes('weights'))
    refuse('this is an export for TRL, which holds its data');
  const trainedWith = await readTrainedWith(folderFiles(folder));
  if (trainedWith?.data?.case_hashes !== undefined || names.includes('checkpoint.json')) {
    refuse("these are a run's own weights, with hashes that tell which rows it trained on");
  }
  const card =
    [OTHER_CARD_FILE, MODEL_CARD_FILE].find((name) => names.includes(name)) ?? refuse('there is no model card');
  const ofKind = (await (trainedWith && methodOf(trainedWith.config).kind?.exportFiles(folderFiles(folder)))) ?? [];
  if (ofKind.length === 0 && !names.some((name) => WEIGHTS.test(name))) refuse('there are no weights');

  // Only a starter comes with its adapter. Any other folder of that name is the user's.
  const hasBase = names.includes(BASE_FOLDER) && isStarterModel(trainedWith?.config.model_name_or_path ?? '');
  const inBase = hasBase ? (await namesIn(join(folder, BASE_FOLDER))).filter(isExported) : [];
  const paths = [
    ...names.filter(isExported),
    ...ofKind.map(({ path }) => path),
    ...inBase.map((name) => `${BASE_FOLDER}/${name}`),
  ];
  const others = names.filter((name) => name !== card && !paths.some((path) => path.split('/')[0] === name));
  if (others.length > 0) say(`These are no part of the export, and stay here: ${others.join(', ')}.`);
  return new Map([[MODEL_CARD_FILE, card], ...paths.map((path) => [path, path] as const)]);
}

export async function pushCommand(folder: string, flags: PushFlags): Promise<void> {
  const access = hubAccess();
  if (!access.token?.trim())
    throw new InputError(`Set HF_TOKEN to a token that may write. Make one at ${access.endpoint}/settings/tokens.`);
  const target = checkedTarget({ ...access, id: flags.repo, isPublic: !!flags.public });
  const files: PushedFile[] = [];
  for (const [path, name] of await exportIn(folder)) {
    const stats = await statOf(join(folder, name));
    if (!stats?.isFile()) throw new InputError(`${join(folder, name)}: this is not a file.`);
    files.push({ path, content: pathToFileURL(join(folder, name)), size: stats.size });
  }
  say(
    `Uploading ${files.length} files, ${megabytes(sum(files.map(({ size }) => size)))}, to ${target.id} at ${target.endpoint}.`,
  );
  const { url, isPublic } = await pushFiles(files, target, ({ phase, done = 0, total = 0 }) =>
    showProgress(`${phase}: ${megabytes(done)} of ${megabytes(total)}`),
  ).catch((error: unknown) => {
    throw error instanceof InputError
      ? new InputError(error.message.replace('ask for a public upload', 'add --public'))
      : error;
  });
  say(
    isPublic
      ? 'The repository is public.'
      : `The repository is private${flags.public ? ', as it was. Its settings can change that' : ''}.`,
  );
  printResult(url);
}
