/** The names of the models and the generated cases that ship with the studio. No Hub id or file looks like one. */

export const STARTER = 'starter';

/** Each one's title. `starter:NAME` is the folder NAME in public/starter/. */
export const STARTER_MODELS = {
  [STARTER]: 'Starter',
  'starter:animals': 'Starter that sorts animals',
  'starter:sums': 'Starter for sums and fruit',
  'starter:scans': 'Starter that sees images',
  'starter:blank': 'Starter with random weights',
  'starter:tools': 'Starter with a calculator',
  'starter:game': 'Starter that guesses a number',
} as const;

/** What each one's cases are about. */
export const STARTER_DATA = {
  [STARTER]: 'synthetic clinic',
  'starter:animals': 'animals by size',
  'starter:notes': 'numbers in short notes',
  'starter:kinds': 'three words of a kind',
  'starter:sums': 'sums in three steps',
  'starter:fruit': 'three right answers',
  'starter:parity': 'three numbers',
  'starter:scans': 'toy scans',
  'starter:arithmetic': 'small sums for a calculator',
  'starter:products': 'products for a calculator',
  'starter:episodes': 'numbered episodes, for an environment',
} as const;

export type StarterModel = keyof typeof STARTER_MODELS;
export type StarterData = keyof typeof STARTER_DATA;

export function isStarterModel(name: string): name is StarterModel {
  return Object.hasOwn(STARTER_MODELS, name);
}

export function isStarterData(name: string): name is StarterData {
  return Object.hasOwn(STARTER_DATA, name);
}

export function isStarter(name: string): boolean {
  return isStarterModel(name) || isStarterData(name);
}

/** Under public/, or under the app's address. */
export function starterFolder(name: StarterModel): string {
  return name.replace(':', '/');
}
