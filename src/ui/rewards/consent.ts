/** Which code the user has agreed to run. Code that they saved in the editor counts, since it was in front of them. */
import { create } from 'zustand';
import { sha256 } from '../../base/bytes.ts';
import { keptInBrowser } from '../state/kept.ts';

const MOST_REMEMBERED = 500;

const useAllowed = keptInBrowser<{ readonly fingerprints: readonly string[] }>('allowed-rewards', { fingerprints: [] });

interface Question {
  readonly name: string;
  readonly code: string;
  readonly answer: (agreed: boolean) => void;
}

export const useQuestions = create<{ readonly waiting: readonly Question[] }>(() => ({ waiting: [] }));

export async function allowReward(code: string): Promise<void> {
  const added = await sha256(code);
  useAllowed.setState(({ fingerprints }) => ({
    fingerprints: [...new Set([...fingerprints, added])].slice(-MOST_REMEMBERED),
  }));
}

export async function mayRunReward(name: string, code: string): Promise<boolean> {
  if (useAllowed.getState().fingerprints.includes(await sha256(code))) return true;
  const agreed = await new Promise<boolean>((answer) => {
    useQuestions.setState(({ waiting }) => ({ waiting: [...waiting, { name, code, answer }] }));
  });
  useQuestions.setState(({ waiting }) => ({ waiting: waiting.slice(1) }));
  if (agreed) await allowReward(code);
  return agreed;
}
