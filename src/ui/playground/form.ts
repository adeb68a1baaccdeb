/** The playground's controls. What the user has not set follows the model. */
import { useEffect } from 'react';
import { create } from 'zustand';
import { messageOf } from '../../base/errors.ts';
import { STARTER } from '../../base/starters.ts';
import type { Row } from '../../data/dataset.ts';
import type { Choice, Example, Inherited } from '../../workers/playground/protocol.ts';
import type { RunSummary } from '../../workers/runs/protocol.ts';
import { useDraft } from '../state/draft.ts';
import { keptInTab } from '../state/kept.ts';
import { canBeAsked, useRuns } from '../state/runs.ts';
import { goTo } from '../state/screen.ts';
import { origins } from '../state/settings.ts';
import { studio } from '../state/studio.ts';
import { usePlaygroundChoice } from './open.ts';

export const DEFAULT_SAMPLES = 16;
export const MOST_SAMPLES = 256;
const MOST_PICTURES = 16;

interface Form {
  /** Undefined until the first example has filled it. */
  readonly problem?: string;
  /** Its right answers and its other columns hold for as long as `problem` is its question. */
  readonly example?: Example;
  /** The user's choice of examples, and the data of the model that it was made for. */
  readonly dataset?: string;
  readonly inPlaceOf?: string;
  /** Numbers are as typed. */
  readonly samples?: string;
  readonly temperature?: string;
  readonly maxTokens?: string;
  readonly hasGrammar?: boolean;
  readonly systemPrompt?: string;
}

export const useForm = keptInTab<Form>('playground', {});

/** The chat that an example is sent as, if it is sent as one. */
function chatOf(example: Example | undefined): Row['messages'] {
  return example?.isFlattened ? undefined : example?.messages;
}

/** What the prompt's box shows of it. */
export function questionIn(example: Example | undefined): string | undefined {
  return chatOf(example)?.findLast(({ role }) => role === 'user')?.content ?? example?.problem;
}

/** How many turns of an example's chat go with the question in the box. */
export function otherTurns(example: Example | undefined): number {
  return (chatOf(example)?.length ?? 1) - 1;
}

/** Another question may be asked in the example's chat, or about its image. */
export function typedRow(problem: string, example: Example | undefined): Row {
  const chat = chatOf(example);
  const last = chat?.findLastIndex(({ role }) => role === 'user') ?? -1;
  const { images, isWritingPrompt, tools } = example ?? {};
  return {
    problem,
    answers: [],
    images,
    isWritingPrompt,
    tools,
    messages: chat?.with(last, { role: 'user', content: problem }),
  };
}

/** The user's own images, in place of the example's. Empty for none at all. */
export const usePictures = create<{ readonly own?: readonly File[] }>(() => ({}));

export function receivePictures(own: readonly File[]): void {
  usePictures.setState({ own: own.slice(0, MOST_PICTURES) });
  goTo('playground');
}

interface Found {
  readonly inherited?: Inherited;
  readonly isFetchingExample?: boolean;
  readonly error?: string;
}

export const useFound = create<Found>(() => ({}));

/** With no choice made, the model is the latest weights of the newest run that has any. */
export function modelsOf(chosen: Partial<Choice>, runs: readonly RunSummary[] | undefined): Omit<Choice, 'form'> {
  const stored = runs?.flatMap(({ checkpoints }) => checkpoints.map(({ model }) => model));
  // A checkpoint that has been deleted is no choice.
  const [model, other, base] = [chosen.model, chosen.other, chosen.base].map((name) =>
    name && /\/(final|checkpoint-\d+)$/.test(name) && stored?.includes(name) === false ? undefined : name,
  );
  const latest = runs?.find(({ config, checkpoints }) => canBeAsked(config) && checkpoints.length > 0);
  return { model: model ?? latest?.checkpoints.at(-1)?.model ?? STARTER, other, base: model && base };
}

export function useChoice(): Choice {
  const form = useDraft(({ resolved }) => (resolved && canBeAsked(resolved.config) ? resolved.config : undefined));
  return { ...modelsOf(usePlaygroundChoice(), useRuns().runs), form };
}

export function inheritedFor(choice: Choice): Promise<Inherited> {
  return studio.call((api) => api.playgroundSettings(choice, origins()));
}

export function useInheriting(): void {
  const { model, other, base, form } = useChoice();
  useEffect(() => {
    let isCurrent = true;
    const show = (found: Found): void => void (isCurrent && useFound.setState(found));
    inheritedFor({ model, other, base, form }).then(
      (inherited) => show({ inherited }),
      (error: unknown) => show({ error: messageOf(error) }),
    );
    return () => void (isCurrent = false);
  }, [model, other, base, form]);
}

/** The model's own data, since a small model can make nothing of any other, unless the user has chosen some for it. */
export function exampleSource({ dataset, inPlaceOf }: Form, { inherited }: Found): string | undefined {
  return dataset !== undefined && inPlaceOf === inherited?.dataset ? dataset : inherited?.dataset || undefined;
}

export function useExampleSource(): string | undefined {
  return exampleSource(useForm(), useFound());
}

export function chooseExamples(dataset: string): void {
  useForm.setState({ dataset, inPlaceOf: useFound.getState().inherited?.dataset });
}

export async function takeExample(dataset: string, choice: Choice): Promise<void> {
  const { example: last, problem: before } = useForm.getState();
  const index = last?.dataset === dataset ? last.index + 1 : 0;
  useFound.setState({ isFetchingExample: true, error: undefined });
  try {
    const example = await studio.call((api) => api.playgroundExample(dataset, index, choice, origins()));
    if (useForm.getState().problem !== before) return;
    useForm.setState({ example, problem: questionIn(example) });
    if (last?.dataset === dataset) usePictures.setState({ own: undefined });
  } catch (error) {
    useFound.setState({ error: messageOf(error) });
  } finally {
    useFound.setState({ isFetchingExample: false });
  }
}
