/** The Train panel's form. The studio worker says what it resolves to. */
import { messageOf } from '../../base/errors.ts';
import { isStarterData } from '../../base/starters.ts';
import { allMethods, configKeys, methodOf, PRESETS, type TrainConfig } from '../../methods/registry.ts';
import type {
  BaseFile,
  ConfigValues,
  Draft,
  DraftReview,
  ListField,
  TextField,
} from '../../workers/config/protocol.ts';
import { keptInTab } from './kept.ts';
import { reportCrash, studio } from './studio.ts';

/** Long enough that half a word is not flagged as an error. */
const TYPING_PAUSE_MILLISECONDS = 300;

/** The user's data, and what its answers mean. */
const ABOUT_DATA = /^((eval_)?dataset_\w+|more_than_one_correctness_point|confidences_sum_to_less_than_1)$/;
const WRITTEN_BY_USER = ['system_prompt', 'custom_rewards'];

/** While a half-typed setting keeps the draft from resolving, `resolved` stays as it was. */
interface DraftState extends DraftReview {
  readonly draft: Draft;
  /** The draft that the review is of, which lags behind typing. */
  readonly reviewed?: Draft;
}

const FIRST_DRAFT: Draft = { preset: 'starter-grpo', yaml: '', fields: {} };

export const useDraft = keptInTab<DraftState>(
  'draft',
  { draft: FIRST_DRAFT },
  { partialize: ({ draft }) => ({ draft }) },
);

/** Undefined goes back to the preset's value. */
export function setField(field: keyof Draft['fields'], text: string | undefined): void {
  const config = useDraft.getState().resolved?.config;
  if (field === 'model_name_or_path' && config?.init_weights_from && text !== config.model_name_or_path) {
    setValues({ init_weights_from: null });
  }
  useDraft.setState(({ draft }) => ({ draft: { ...draft, fields: { ...draft.fields, [field]: text } } }));
}

/** Sets any keys, to values of any type. Undefined takes a key back to the preset's or the file's value. */
export function setValues(changes: ConfigValues): void {
  useDraft.setState(({ draft }) => {
    const entries = Object.entries({ ...draft.values, ...changes }).filter(([, value]) => value !== undefined);
    const typed = Object.entries(draft.fields);
    const kept = typed.filter(([field]) => changes[field] === undefined);
    const fields = kept.length === typed.length ? draft.fields : Object.fromEntries(kept);
    return { draft: { ...draft, values: Object.fromEntries(entries), fields } };
  });
}

/** The same for a control that shows the resolved value: the keys also leave the YAML settings, which would override it. */
export function overrideValues(changes: ConfigValues): void {
  const { yaml } = useDraft.getState().draft;
  const written = Object.keys(changes).filter((key) => yaml.includes(key));
  if (written.length === 0) return setValues(changes);
  studio
    .call((api) => api.editKeys(yaml, Object.fromEntries(written.map((key) => [key, null]))))
    .then((edited) => {
      setYaml(edited);
      setValues(changes);
    }, reportCrash);
}

export function setYaml(yaml: string): void {
  useDraft.setState(({ draft }) => ({ draft: { ...draft, yaml } }));
}

/** A preset brings its own model, numbers, generated cases and list of rewards. For `isOwnTask`, see `Draft`. */
export function choosePreset(preset: string, isOwnTask?: boolean): void {
  const { draft, resolved } = useDraft.getState();
  const { yaml, fields, values = {} } = draft;
  const kindOf = (config?: Partial<TrainConfig>): unknown =>
    methodOf({ method: configKeys.method.parse(config?.method) }).kind;
  const kind = kindOf(PRESETS[preset].values);
  // One kind of run cannot read another's data.
  const changesKind = kind !== kindOf(draft.base ? resolved?.config : PRESETS[draft.preset]?.values);
  // A method's files outlast a detour through any other language model's preset.
  const ownFiles = allMethods().flatMap((method) => (kind || method.kind ? [] : Object.keys(method.fileKeys ?? {})));
  // What was set to read generated cases would misread a preset's own data.
  const isGenerated = isStarterData(fields.dataset_name ?? String(values.dataset_name));
  const outlasts = (key: string): boolean =>
    ownFiles.includes(key) ||
    WRITTEN_BY_USER.includes(key) ||
    (ABOUT_DATA.test(key) && !((isGenerated || changesKind) && key.includes('dataset_')));
  const kept = <Value>(settings: Readonly<Record<string, Value>>): Record<string, Value> =>
    Object.fromEntries(Object.entries(settings).filter(([key]) => outlasts(key)));
  useDraft.setState({ draft: { preset, isOwnTask, yaml, values: kept(values), fields: kept(fields) } });
}

/** Leaves the data to the preset. */
export function forgetData(): void {
  const others = <Value>(settings: Readonly<Record<string, Value>> = {}): Record<string, Value> =>
    Object.fromEntries(Object.entries(settings).filter(([key]) => !ABOUT_DATA.test(key)));
  useDraft.setState(({ draft }) => ({
    draft: { ...draft, values: others(draft.values), fields: others(draft.fields) },
  }));
}

/** A file says everything, so nothing that was typed stays. */
export function startFromFile(base: BaseFile): void {
  const { preset } = useDraft.getState().draft;
  useDraft.setState({ draft: { preset, base, yaml: '', fields: {} } });
}

/** Fills the whole form from a stored run's config, and shows `name` where the preset's was. */
export async function startFromConfig(name: string, config: TrainConfig): Promise<void> {
  startFromFile({ name, text: await studio.call((api) => api.configYaml(config)) });
}

/** What a text field stands at: as typed or, failing that, as resolved. */
export function useTextField(field: TextField | ListField): string {
  return useDraft(({ draft, resolved }) => draft.fields[field] ?? [resolved?.config[field] ?? []].flat().join(', '));
}

/** As the form stands, even within the pause after typing. */
export async function formConfig(): Promise<TrainConfig | undefined> {
  const { draft, resolved } = useDraft.getState();
  return (await studio.call((api) => api.resolve(draft)).catch(() => resolved))?.config;
}

function sameSource(draft: Draft, other: Draft | undefined): boolean {
  return draft.preset === other?.preset && draft.isOwnTask === other.isOwnTask && draft.base?.name === other.base?.name;
}

async function review(draft: Draft): Promise<void> {
  const { resolved, error, report } = await studio
    .call((api) => api.review(draft))
    .catch((error: unknown): DraftReview => ({ error: messageOf(error) }));
  const now = useDraft.getState();
  if (now.draft !== draft) return;
  const earlier = sameSource(draft, now.reviewed) ? now.resolved : undefined;
  useDraft.setState({ resolved: resolved ?? earlier, error, report, reviewed: draft });
}

export function watchDraft(): void {
  let timer: number | undefined;
  void review(useDraft.getState().draft);
  useDraft.subscribe(({ draft }, { draft: before }) => {
    if (draft === before) return;
    clearTimeout(timer);
    const typing = draft.yaml !== before.yaml || draft.fields !== before.fields || draft.base !== before.base;
    const pauses = typing && sameSource(draft, before) && draft.switched === before.switched;
    timer = window.setTimeout(() => void review(draft), pauses ? TYPING_PAUSE_MILLISECONDS : 0);
  });
}
