/** What becomes of each key of a file. */
import { valueText } from '../../config/diff.ts';
import { isMapping } from '../../config/fields.ts';
import { FIXED_KEYS, IGNORED_KEYS } from '../../config/foreign-keys.ts';
import { isConfigKey, type TrainConfig } from '../../methods/registry.ts';
import { faultsOf, isLikelySlip, nearestKey, whyIgnored } from './faults.ts';
import type { ConfigLayer } from './layers.ts';
import { unreadKeys } from './resolve.ts';

interface Entry {
  readonly key: string;
  /** Absent for a key that a merge (`<<`) brought in. */
  readonly line?: number;
}

export interface KeyFault extends Entry {
  readonly message: string;
  /** For an unknown key that is probably a slip for this one. */
  readonly rename?: string;
}

/** Only keys that apply show their values: another may hold a token. */
export interface KeyReport {
  readonly applied: readonly (Entry & { readonly value: string })[];
  readonly ignored: readonly { readonly reason: string; readonly keys: readonly string[] }[];
  /** Unknown keys, and known ones with a value that is refused. */
  readonly faults: readonly KeyFault[];
}

/** `config` is what the layer resolves to with those above it, if it does. */
export function reportKeys(layer: ConfigLayer, config?: TrainConfig): KeyReport {
  const { values, lines } = layer;
  const unread = unreadKeys(layer, config);
  const settings = new Map<string, unknown>(Object.entries(values ?? {}));
  const applied: KeyReport['applied'][number][] = [];
  const ignored = new Map<string, string[]>();
  const faults: KeyFault[] = [];
  for (const [key, value] of settings) {
    const line = lines?.get(key);
    const reason = whyIgnored(key, value) ?? unread.get(key)?.reason;
    const message = faultsOf(key, value).at(0) ?? unread.get(key)?.fault;
    if (message) {
      const isKnown = isConfigKey(key) || FIXED_KEYS.has(key) || IGNORED_KEYS.has(key);
      const isSlip = !isKnown && isLikelySlip(key) && !settings.has(nearestKey(key));
      faults.push({ key, line, message, rename: isSlip ? nearestKey(key) : undefined });
    } else if (reason !== undefined) {
      ignored.set(reason, [...(ignored.get(reason) ?? []), key]);
    } else {
      // Of the arguments for loading, only the revision applies.
      const shown = key === 'model_init_kwargs' && isMapping(value) ? { revision: value.revision } : value;
      applied.push({ key, line, value: valueText(shown) });
    }
  }
  return { applied, ignored: [...ignored].map(([reason, keys]) => ({ reason, keys })), faults };
}

/** As much of a layer as can be used. */
export function withoutFaults(layer: ConfigLayer): ConfigLayer {
  const sound = Object.entries(layer.values ?? {}).filter(([key, value]) => faultsOf(key, value).length === 0);
  return { ...layer, values: Object.fromEntries(sound), isWritten: false };
}
