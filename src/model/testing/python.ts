/** Runs the scripts in python/. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { packagePath, pythonProgram } from '../../cli/paths.ts';
import type { ChatMessage } from '../types.ts';

/** What transformers makes of some texts and chats. */
export interface TokenAnswers {
  readonly size: number;
  readonly texts: readonly { text: string; ids: number[]; decoded: string }[];
  readonly chats: readonly { messages: ChatMessage[]; ids: number[] }[];
}

/** Resolves to the script's stdout. If it fails, the error holds its stderr. */
export async function runPython(script: string, args: readonly string[] = [], input = ''): Promise<string> {
  const running = promisify(execFile)(pythonProgram(), [packagePath(`python/${script}`), ...args], {
    maxBuffer: 2 ** 26,
  });
  // A script that dies early breaks the pipe. Its own error says more.
  running.child.stdin?.on('error', () => undefined).end(input);
  return (await running).stdout;
}

/** See python/query_model.py. */
export async function queryModels<Answer>(questions: readonly object[]): Promise<Answer[]> {
  return JSON.parse(await runPython('query_model.py', [], JSON.stringify(questions))) as Answer[];
}
