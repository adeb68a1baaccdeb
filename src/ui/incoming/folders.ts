/** The files of a folder that was picked or dropped. Nothing is read here. */
import { InputError } from '../../base/errors.ts';
import type { ModelFolder } from '../../workers/models/protocol.ts';

/** Enough for a run's checkpoints, or a data set's `config/split/` shards. */
const DEEPEST = 3;
const MOST_FILES = 200_000;

/** What a folder picker returns: every file beneath the folder, with a path that starts with the folder's name. */
export function pickedFolder(files: readonly File[]): DroppedFolder {
  const [name] = files[0].webkitRelativePath.split('/');
  return { name, files: new Map(files.map((file) => [file.webkitRelativePath.slice(name.length + 1), file])) };
}

async function* entriesOf(directory: FileSystemDirectoryEntry): AsyncGenerator<FileSystemEntry> {
  const reader = directory.createReader();
  // Each call gives only the next hundred or so.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    yield* entries.filter(({ name }) => !name.startsWith('.'));
  }
}

export interface DroppedFolder extends ModelFolder {
  readonly files: ReadonlyMap<string, File>;
}

export async function droppedFolder(root: FileSystemDirectoryEntry): Promise<DroppedFolder> {
  const files = new Map<string, File>();
  const walk = async (directory: FileSystemDirectoryEntry, path: readonly string[]): Promise<void> => {
    for await (const entry of entriesOf(directory)) {
      if (entry.isFile) {
        const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
        files.set([...path, entry.name].join('/'), file);
      } else if (path.length < DEEPEST) {
        await walk(entry as FileSystemDirectoryEntry, [...path, entry.name]);
      }
      if (files.size > MOST_FILES) throw new InputError(`${root.name}: the folder has over ${MOST_FILES} files.`);
    }
  };
  await walk(root, []);
  return { name: root.name, files };
}
