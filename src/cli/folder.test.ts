import { readdirSync } from 'node:fs';
import { access, mkdir } from 'node:fs/promises';
import { constants } from 'node:os';
import { expect, it, vi } from 'vitest';
import { textFile, type OutputFile } from '../base/bytes.ts';
import { checkWritable, folderFiles, writeFiles, writeFolder } from './folder.ts';
import { systemFault } from './terminal.ts';
import { Workspace } from './testing.ts';

vi.mock('node:fs/promises', { spy: true });

const workspace = new Workspace();

const failing: OutputFile = {
  path: 'a.txt',
  *chunks() {
    yield Buffer.from('half');
    throw new Error('the disk is full');
  },
};

it('reads back any range of what it wrote', async () => {
  await writeFiles(workspace.path('plain'), [
    { path: 'a.txt', chunks: () => ['abc', 'def'].map((s) => Buffer.from(s)) },
  ]);
  const files = folderFiles(workspace.path('plain'));
  expect(Buffer.from(await (await files.open('a.txt'))!.read(2, 5)).toString()).toBe('cde');
  expect(await files.open('absent.txt')).toBeUndefined();
});

it.each([writeFiles, writeFolder])('keeps the old contents whole when a write fails (%#)', async (write) => {
  const folder = workspace.path(`${write.name}/out`);
  await write(folder, [textFile('a.txt', 'old')]);
  await expect(write(folder, [failing])).rejects.toThrow('the disk is full');
  expect(workspace.text(`${write.name}/out/a.txt`)).toBe('old');
  expect(readdirSync(workspace.path(write.name), { recursive: true })).toHaveLength(2);
});

it('names the file that filled the disk', async () => {
  const full = Object.assign(new Error(), { code: 'ENOSPC', errno: -constants.errno.ENOSPC, syscall: 'write' });
  const chunks = (): never => {
    throw full;
  };
  expect(await writeFiles(workspace.path('full'), [{ path: 'a.txt', chunks }]).catch(systemFault)).toBe(
    `${workspace.path('full/a.txt')}: no space left on device (ENOSPC).`,
  );
});

it('says that a disk is read-only, before anything is made and at the write itself', async () => {
  const refuse = (syscall: string) => (path: unknown) =>
    Promise.reject(Object.assign(new Error(), { code: 'EROFS', errno: -constants.errno.EROFS, syscall, path }));
  vi.mocked(access).mockImplementationOnce(refuse('access'));
  vi.mocked(mkdir).mockImplementationOnce(refuse('mkdir'));
  const cause = 'cannot write there: read-only file system (EROFS).';
  expect(await checkWritable(workspace.path('ro/run')).catch(systemFault)).toBe(
    `${workspace.path('ro/run')}: ${cause}`,
  );
  const writing = writeFiles(workspace.path('ro/run'), [textFile('a.txt', '')]);
  expect(await writing.catch(systemFault)).toBe(`${workspace.path('ro')}: ${cause}`);
});
