import { create } from 'zustand';
import type { JudgeKeys } from '../../workers/runs/protocol.ts';

/** API keys by the endpoint's address, for runs and evaluations alike. Kept in memory alone. */
export const useJudgeKeys = create<{ readonly keys: JudgeKeys }>(() => ({ keys: {} }));
