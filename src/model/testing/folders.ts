/** Model folders held in memory, for tests: the committed fixtures, with any file changed. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ByteSource, OutputFile } from '../../base/bytes.ts';
import { readTrainedWeights } from '../adapter.ts';
import { openModel } from '../pretrained.ts';
import { openSafetensors, readAll, safetensorsFile } from '../safetensors.ts';
import type { HostTensor, HostTensors, ModelFiles, PretrainedModel, TrainedWeights } from '../types.ts';

/** Made by python/make_fixtures.py. */
export const FIXTURES = fileURLToPath(new URL('../../../python/fixtures', import.meta.url));
export const SMALL_MODELS = [
  'llama',
  'qwen2',
  'qwen3',
  'llama-biased',
  'gemma3',
  'lfm2',
  'phi3',
  'smollm3',
  'granite',
  'granite4',
  'mistral',
] as const;

/** A file's contents by its name. Undefined removes a file when spread over another folder. */
export type Folder = Record<string, Uint8Array | string | undefined>;

export function sourceOf(name: string, contents: Uint8Array | string): ByteSource {
  const bytes = typeof contents === 'string' ? new TextEncoder().encode(contents) : contents;
  return { name, size: bytes.length, read: (start, end) => Promise.resolve(bytes.subarray(start, end)) };
}

export function filesOf(folder: Folder, name = 'folder'): ModelFiles {
  function open(path: string): Promise<ByteSource | undefined> {
    const contents = folder[path];
    return Promise.resolve(contents === undefined ? undefined : sourceOf(`${name}/${path}`, contents));
  }
  return { name, open };
}

export async function bytesOf(file: OutputFile): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of file.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export async function folderOf(files: readonly OutputFile[]): Promise<Folder> {
  return Object.fromEntries(await Promise.all(files.map(async (file) => [file.path, await bytesOf(file)] as const)));
}

export function fixtureFolder(path: string): Folder {
  const folder = join(FIXTURES, path);
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]));
}

export function fixtureJson<T>(path: string): T {
  return JSON.parse(readFileSync(join(FIXTURES, path), 'utf8')) as T;
}

export async function fixtureTensors(path: string): Promise<HostTensors> {
  return readAll(await openSafetensors(sourceOf(path, readFileSync(join(FIXTURES, path)))));
}

export function jsonIn(folder: Folder, path: string): Record<string, unknown> {
  return JSON.parse(Buffer.from(folder[path] ?? '{}').toString()) as Record<string, unknown>;
}

/** The folder, with some keys of one of its JSON files changed. */
export function withKeys(folder: Folder, path: string, keys: Record<string, unknown>): Folder {
  return { ...folder, [path]: JSON.stringify({ ...jsonIn(folder, path), ...keys }) };
}

/** The folder, with one of its safetensors files edited. */
export async function withTensors(
  folder: Folder,
  path: string,
  edit: (tensors: Map<string, HostTensor>) => unknown,
): Promise<Folder> {
  const stored = await openSafetensors(sourceOf(path, folder[path] ?? ''));
  const tensors = new Map(await readAll(stored));
  edit(tensors);
  return { ...folder, [path]: await bytesOf(safetensorsFile(path, tensors, stored.metadata)) };
}

export async function fixtureModel(name: string): Promise<{ model: PretrainedModel; adapter: TrainedWeights }> {
  const model = await openModel(filesOf(fixtureFolder(`${name}/model`), `owner/${name}`));
  return { model, adapter: await readTrainedWeights(filesOf(fixtureFolder(`${name}/adapter`)), model) };
}
