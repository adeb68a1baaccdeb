import { readdirSync, readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import { expect, it } from 'vitest';
import { indices } from '../../src/base/lists.ts';
import { differingKeys } from '../../src/config/diff.ts';
import { PRESETS } from '../../src/methods/registry.ts';
import { parseConfigYaml } from '../../src/runs/config/yaml.ts';
import { configOf, RunWorkspace, SMALL_RUN } from '../../src/runs/testing.ts';
import { recording } from './recording.ts';

const workspace = new RunWorkspace();
const textsIn = (zip: Uint8Array): Record<string, string> =>
  Object.fromEntries(Object.entries(unzipSync(zip)).map(([path, bytes]) => [path, strFromU8(bytes)]));

it.each(['starter', 'starter-grpo', 'starter-rosa'])(
  "keeps the numbers of a run of %s, and none of its rows' text",
  async (preset) => {
    const rows = indices(20).map((n) => ({ problem: `Secret case ${n}`, answers: ['Secret one', 'Secret two'] }));
    const config = { ...SMALL_RUN, max_steps: 1, dataset_name: workspace.writeJsonl('rows.jsonl', rows) };
    await workspace.train(preset, { preset, config });
    const files = textsIn((await recording(preset, workspace.path(preset))).zip);
    expect(Object.keys(files)).toEqual(['run.json', 'config.yaml', 'metrics.jsonl', 'warm-up.jsonl', 'held-out.jsonl']);
    expect(files['metrics.jsonl']).toBe(workspace.text(`${preset}/metrics.jsonl`));
    expect(files['held-out.jsonl']).toContain(preset === 'starter-rosa' ? '"name":"answer_1"' : '"reliability":[{');
    for (const hidden of ['Secret', workspace.path('rows.jsonl'), process.cwd()])
      expect(Object.values(files).join()).not.toContain(hidden);
    expect(JSON.parse(files['run.json'])).toMatchObject({
      title: expect.stringMatching(/^Recorded: .*, with .*max_steps=1/),
      recorded_with: expect.stringContaining("the studio's engine"),
    });
  },
);

it("keeps Evo-PI's principles and judge check, without the editor's reasons", async () => {
  const preset = 'starter-evo-pi';
  await workspace.train(preset, { preset, config: { max_steps: 2, evo_rounds: 1, eval_sample_size: 0 } });
  const { 'rounds.jsonl': rounds } = textsIn((await recording(preset, workspace.path(preset))).zip);
  const whole = workspace.text(`${preset}/rounds.jsonl`);
  expect(whole).toMatch(/"reason":"\w/);
  expect(rounds).toBe(whole.replace(/"reason":"(\\.|[^"\\])*"/g, '"reason":""'));
});

it('refuses a run that has not finished', async () => {
  await workspace.interrupt('cut', 1, { preset: 'starter-grpo', config: SMALL_RUN });
  await expect(recording('starter-grpo', workspace.path('cut'))).rejects.toThrow('has not finished');
});

it('ships under 300 kB of whole runs, each of its preset as that now stands', () => {
  const folder = 'src/ui/recorded/runs';
  const zips = readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`)] as const);
  expect(Buffer.concat(zips.map(([, zip]) => zip)).length).toBeLessThan(300_000);
  for (const [name, zip] of zips) {
    const files = textsIn(zip);
    const { values } = PRESETS[name.split('.')[0]];
    const config = configOf(parseConfigYaml(files['config.yaml'], name).values as object);
    const { title } = JSON.parse(files['run.json']);
    const stale = differingKeys([config, configOf(values)]).filter(
      (key) => key in values && !title.includes(`${key}=`),
    );
    expect(
      stale.filter((key) => !/^(dataset_name|save_total_limit)$/.test(key)),
      name,
    ).toEqual([]);
    expect(JSON.parse(files['metrics.jsonl'].trimEnd().split('\n').at(-1)!).step, name).toBe(config.max_steps);
  }
});
