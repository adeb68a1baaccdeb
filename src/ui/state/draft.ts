/**
 * The Train panel's form: a preset or a file, and the edits made to it. Everything that changes the form comes through here,
 * so the last edit wins and each can be undone. The studio worker says what it resolves to.
 */
import { messageOf } from '../../base/errors.ts';
import { configKeys, type TrainConfig } from '../../methods/registry.ts';
import {
  ABOUT_DATA,
  type BaseFile,
  type ConfigValues,
  type Draft,
  type DraftReview,
  type Edit,
  type FormField,
  type ListField,
  type TextField,
} from '../../workers/config/protocol.ts';
import { keptInTab } from './kept.ts';
import { studio } from './studio.ts';

/** Long enough that half a word is not flagged as an error. */
const TYPING_PAUSE_MILLISECONDS = 300;
const MOST_UNDONE = 100;

/** While a half-typed setting keeps the draft from resolving, `resolved` stays as it was. */
interface DraftState extends Omit<DraftReview, 'settled'> {
  readonly draft: Draft;
  /** The draft that the review is of, which lags behind typing. */
  readonly reviewed?: Draft;
  /** What Undo and Redo lead to, the nearest last. */
  readonly past: readonly Draft[];
  readonly future: readonly Draft[];
}

interface FirstVersion {
  readonly draft: Draft & { switched?: ConfigValues; values?: ConfigValues; yaml: string; fields: object };
}

/** Version 1 kept a place for each kind of edit, and a later place outranked an earlier one. */
function migrate(stored: unknown): Partial<DraftState> {
  const { switched, values, yaml, fields, ...source } = (stored as FirstVersion).draft;
  const typed = Object.entries<string>({ yaml, ...fields }).map(([key, text]) => ({
    key: key === 'num_generations' ? 'rollouts_per_prompt' : key,
    typed: text,
  }));
  return { draft: { ...source, edits: [...editsOf({ ...switched, ...values }), ...typed] } };
}

export const useDraft = keptInTab<DraftState>(
  'draft',
  { draft: { preset: 'starter-grpo', edits: [] }, past: [], future: [] },
  { version: 2, migrate, partialize: ({ draft }) => ({ draft }) },
);

let isNewAction = true;

/** Whatever changes the form from now until the next call is undone together. */
export function beginAction(): void {
  isNewAction = true;
}

export function changeDraft(change: (draft: Draft) => Draft): void {
  const { draft, past } = useDraft.getState();
  const kept = isNewAction ? [...past, draft].slice(-MOST_UNDONE) : past;
  isNewAction = false;
  useDraft.setState({ draft: change(draft), past: kept, future: [] });
}

function travel(from: 'past' | 'future', to: 'past' | 'future'): void {
  const state = useDraft.getState();
  const draft = state[from].at(-1);
  beginAction();
  if (draft) useDraft.setState({ draft, [from]: state[from].slice(0, -1), [to]: [...state[to], state.draft] });
}

export const undo = (): void => travel('past', 'future');
export const redo = (): void => travel('future', 'past');

function editsOf(values: ConfigValues, isSwitch?: boolean): Edit[] {
  return Object.entries(values).map(([key, value]) => ({ key, value, isSwitch }));
}

function addEdits(added: readonly Edit[]): void {
  const isKept = ({ key }: Edit): boolean => !added.some((edit) => edit.key === key);
  changeDraft((draft) => ({ ...draft, edits: [...draft.edits.filter(isKept), ...added] }));
}

/** Sets any keys, to values of any type. Undefined takes a key back to the preset's or the file's value. */
export function setValues(changes: ConfigValues, { isSwitch }: Pick<Edit, 'isSwitch'> = {}): void {
  addEdits(editsOf(changes, isSwitch));
}

/** The same for text as it is typed, which the field goes on showing whether or not it can be read. */
export function setField(field: FormField, typed: string | undefined): void {
  const config = useDraft.getState().resolved?.config;
  if (field === 'model_name_or_path' && config?.init_weights_from && typed !== config.model_name_or_path) {
    setValues({ init_weights_from: null });
  }
  addEdits([{ key: field, typed }]);
}

/** For `isOwnTask`, see `Source`. */
export function choosePreset(preset: string, isOwnTask?: boolean): void {
  changeDraft(({ edits, ...replaced }) => ({ preset, isOwnTask, edits: [...edits, { key: 'preset', replaced }] }));
}

/** Leaves the data to the preset. */
export function forgetData(): void {
  addEdits(Object.keys(configKeys).flatMap((key) => (ABOUT_DATA.test(key) ? { key } : [])));
}

/** A file says everything, so no edit stays. */
export function startFromFile(file: BaseFile): void {
  changeDraft(({ preset }) => ({ preset, base: { ...file, openedAt: Date.now() }, edits: [] }));
}

/** Fills the whole form from a stored run's config, and shows `name` where the preset's was. */
export async function startFromConfig(name: string, config: TrainConfig): Promise<void> {
  startFromFile({ name, text: await studio.call((api) => api.configYaml(config)) });
}

export function editOf({ edits }: Draft, key: string): Edit | undefined {
  return edits.findLast((edit) => edit.key === key);
}

export function useTyped(field: FormField): string | undefined {
  return useDraft(({ draft }) => editOf(draft, field)?.typed);
}

/** Whether a control has set any of these keys to something. */
export function useEdited(isAmong: (key: string) => boolean): boolean {
  return useDraft(({ draft }) => draft.edits.some(({ key, typed, value }) => isAmong(key) && (typed ?? value)));
}

/** What a text field stands at: as edited or, failing that, as resolved. */
export function useTextField(field: TextField | ListField): string {
  return useDraft(({ draft, resolved }) => {
    const { typed, value = resolved?.config[field] } = editOf(draft, field) ?? {};
    return typed ?? [(value ?? []) as string | number[]].flat().join(', ');
  });
}

/** As the form stands, even within the pause after typing. */
export async function formConfig(): Promise<TrainConfig | undefined> {
  const { draft, resolved } = useDraft.getState();
  return ((await studio.call((api) => api.review(draft))).resolved ?? resolved)?.config;
}

export function sameSource(draft: Draft, other: Draft | undefined): boolean {
  const { preset, isOwnTask, base } = other ?? {};
  return draft.preset === preset && draft.isOwnTask === isOwnTask && draft.base?.openedAt === base?.openedAt;
}

async function review(draft: Draft): Promise<void> {
  const { settled, resolved, error, report } = await studio
    .call((api) => api.review(draft))
    .catch((error: unknown): DraftReview => ({ settled: draft, error: messageOf(error) }));
  const now = useDraft.getState();
  if (now.draft !== draft) return;
  const earlier = sameSource(draft, now.reviewed) ? now.resolved : undefined;
  useDraft.setState({ draft: settled, reviewed: settled, resolved: resolved ?? earlier, error, report });
}

export function watchDraft(): void {
  let timer: number | undefined;
  void review(useDraft.getState().draft);
  useDraft.subscribe(({ draft, reviewed }, { draft: before }) => {
    if (draft === before) return;
    clearTimeout(timer);
    if (draft === reviewed) return;
    const typing = draft.edits.at(-1)?.typed !== undefined || draft.base !== before.base;
    const pause = typing && sameSource(draft, before) ? TYPING_PAUSE_MILLISECONDS : 0;
    timer = window.setTimeout(() => void review(draft), pause);
  });
}
