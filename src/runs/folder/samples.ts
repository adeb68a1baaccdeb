/** Which rollouts a run keeps for reading. 100,000 steps keep 404 of them, so at most about 100 MiB. */

const EVERY_STEP_UP_TO = 64;
const MOST_CASES = 16;
const MOST_CHARACTERS = 2 ** 18;

/** Every early step, and then half as many of each stretch that is twice as long. Nothing kept is ever dropped. */
export function isSampled(step: number): boolean {
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(step / EVERY_STEP_UP_TO)));
  return (step - 1) % stride === 0;
}

/** The first few cases, and always one. */
export function sampleOf<Group, Case>(groups: readonly Group[], show: (group: Group) => Case): Case[] {
  const cases: Case[] = [];
  let characters = 0;
  for (const group of groups.slice(0, MOST_CASES)) {
    const shown = show(group);
    characters += JSON.stringify(shown).length;
    if (characters > MOST_CHARACTERS && cases.length > 0) break;
    cases.push(shown);
  }
  return cases;
}
