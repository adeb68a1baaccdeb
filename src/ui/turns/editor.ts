/** Whether the editor of tools and environments is open, and on what. */
import { create } from 'zustand';
import { SCRIPT_KEYS, type ScriptKey, type TurnKeys } from '../../config/turns.ts';

export interface OpenedScript {
  readonly key: ScriptKey;
  /** What was just read from a file, in place of the form's code. */
  readonly file?: { readonly name: string; readonly code: string };
  /** Starts an episode at once. */
  readonly plays?: boolean;
}

export const useScriptEditor = create<{ readonly opened?: OpenedScript }>(() => ({}));

export function openScript(opened: OpenedScript | undefined): void {
  useScriptEditor.setState({ opened });
}

/** The key that a dropped file is for: the one that names it, or else the one whose exports it has. */
export function scriptKeyOf(config: TurnKeys, name: string, code: string): ScriptKey | undefined {
  const defines = (word: string): boolean => new RegExp(`(function|const|let|var)\\s+${word}\\b`).test(code);
  const named = SCRIPT_KEYS.find((key) => config[key]?.trim().split(/[\\/]/).at(-1) === name);
  if (named ?? defines('reward')) return named;
  return defines('reset') && defines('step') ? 'environment' : defines('tools') ? 'tools' : undefined;
}
