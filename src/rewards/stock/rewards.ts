/** The stock rewards, whose rules are loaded when one is first used. */
import { KINDS, type Kind, type StockName } from './kinds.ts';

export const STOCK_REWARDS = Object.fromEntries(
  Object.entries(KINDS).map(([name, kind]): [string, Kind] => [
    name,
    {
      ...kind,
      create: async (config, { task }) => (await import('./rules.ts')).stockReward(name as StockName, config, task),
    },
  ]),
);
