/** The models and adapters that the user has added to this browser, or is adding. */
import { create } from 'zustand';
import { isStarterModel } from '../../base/starters.ts';
import type { AddedModel, AddOutcome } from '../../workers/models/protocol.ts';
import { setField, setValues } from './draft.ts';
import { origins } from './settings.ts';
import { studio } from './studio.ts';

/** Undefined until they have been listed. */
export const useStoredModels = create<{ readonly models?: readonly AddedModel[] }>(() => ({}));

export async function refreshModels(): Promise<void> {
  // Where a browser allows no storage, the starter is still on offer, and the Library says what is wrong.
  const models = await studio.call((api) => api.addedModels()).catch(() => []);
  if (JSON.stringify(models) !== JSON.stringify(useStoredModels.getState().models))
    useStoredModels.setState({ models });
}

export type AddingStage =
  | Exclude<AddOutcome, { kind: 'cancelled' }>
  /** There is no fraction while the files are being checked. */
  | { readonly kind: 'working'; readonly fraction?: number }
  | { readonly kind: 'failed'; readonly error: string };

export interface Adding {
  readonly folder: string;
  readonly stage: AddingStage;
  /** Closes the dialog, cancels the copy or, given a base, goes on with it. */
  readonly answer: (base?: string) => void;
}

/** The folders that are being added. One may wait on another: an adapter's base can be added from its dialog. */
export const useAdding = create<{ readonly stack: readonly Adding[] }>(() => ({ stack: [] }));

let latest: string | undefined;

/** Sets the Train form's model. An adapter is trained further: its base is the model, and the run starts from it. */
export async function trainOn(name: string): Promise<void> {
  latest = name;
  setField('model_name_or_path', name);
  setValues({ init_weights_from: undefined });
  if (isStarterModel(name)) return;
  // A name that leads nowhere is reported when the run starts.
  const adapter = await studio.call((api) => api.adapterSetUp(name, origins())).catch(() => undefined);
  if (!adapter || latest !== name) return;
  const { rank, alpha, rankStabilised, targets } = adapter.lora;
  setField('model_name_or_path', adapter.base);
  setValues({
    init_weights_from: name,
    use_peft: true,
    lora_r: rank,
    lora_alpha: alpha,
    use_rslora: rankStabilised,
    lora_target_modules: targets,
    load_in_4bit: adapter.inFourBits || undefined,
  });
}
