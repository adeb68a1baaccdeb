import { expect, it } from 'vitest';
import { namesOf } from './names.ts';

it("keeps a run's own name beside two runs that share theirs", () => {
  const runs = ['Starter', 'Low rate', 'Starter'].map((title, index) => ({ title, name: `starter-${index}` }));
  expect(namesOf(runs)).toEqual(['starter-0', 'Low rate', 'starter-2']);
});
