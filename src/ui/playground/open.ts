/** Apart from the rest of the playground, so that other screens load none of it. */
import type { Choice } from '../../workers/playground/protocol.ts';
import { keptInTab } from '../state/kept.ts';
import { goTo } from '../state/screen.ts';

export const usePlaygroundChoice = keptInTab<Partial<Omit<Choice, 'form'>>>('playground-models', {});

/** Shows the model beside its base. */
export function openInPlayground(model: string): void {
  usePlaygroundChoice.setState({ model }, true);
  goTo('playground');
}

/** For a model that has been deleted. */
export function forgetInPlayground(name: string): void {
  usePlaygroundChoice.setState(
    (chosen) => Object.fromEntries(Object.entries(chosen).filter(([, each]) => each !== name)),
    true,
  );
}
