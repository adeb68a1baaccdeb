/** Stores that outlast a reload. */
import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { createJSONStorage, persist, type PersistOptions } from 'zustand/middleware';

type Store<State> = UseBoundStore<StoreApi<State>>;
type KeepOptions<State> = Partial<PersistOptions<State, Partial<State>>>;

export function keptInBrowser<State>(name: string, first: State, options?: KeepOptions<State>): Store<State> {
  return create<State>()(persist(() => first, { name: `rollout-studio:${name}`, version: 1, ...options }));
}

export function keptInTab<State>(name: string, first: State, options?: KeepOptions<State>): Store<State> {
  return keptInBrowser(name, first, { storage: createJSONStorage(() => sessionStorage), ...options });
}
