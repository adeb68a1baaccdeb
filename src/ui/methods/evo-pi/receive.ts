import { choosePreset, setValues, useDraft } from '../../state/draft.ts';
import { goTo } from '../../state/screen.ts';
import { studio } from '../../state/studio.ts';

/** The Train form's next run begins with these banks. Rejects if the file cannot be read. */
export async function receivePrinciples(file: File): Promise<void> {
  const banks = await studio.call((api) => api.readPrinciples(file));
  const config = await studio
    .call((api) => api.resolve(useDraft.getState().draft))
    .then(
      ({ config }) => config,
      () => useDraft.getState().resolved?.config,
    );
  if (config?.method !== 'evo-pi') choosePreset('starter-evo-pi');
  setValues({ evo_principles: banks });
  goTo('train');
}
