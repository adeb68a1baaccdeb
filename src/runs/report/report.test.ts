import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { EMPTY_LOG, withSteps } from '../../base/metric-log.ts';
import { PRESETS } from '../../methods/registry.ts';
import { resolveConfig } from '../config/resolve.ts';
import { parseConfigYaml } from '../config/yaml.ts';
import type { LogFile } from '../folder/logs.ts';
import { configOf } from '../testing.ts';
import { bandOf, scoresOf, settingsOf } from './compare.ts';
import { reportOn, type ReportedRun } from './report.ts';

/** A run of two steps, whose held-out accuracy and reward end at `score`. */
function runOf(values: object, score: number, steps = 2, logs: Partial<Record<LogFile, object[]>> = {}): ReportedRun {
  const config = configOf(PRESETS['starter-grpo'].values, { max_steps: 2 }, values);
  const lines = [0.1, 0.2, score].map((value, step) => ({
    step,
    metrics: { eval_accuracy: value, eval_reward: value, ...(step > 0 && { reward: value }) },
  }));
  return {
    ...{ config, totalSteps: 2, heldOutRows: 200 },
    title: config.run_name ?? `seed ${config.seed}`,
    metrics: withSteps(EMPTY_LOG, lines.slice(0, steps + 1)),
    readEnds: (file) => Promise.resolve((logs[file] ?? []).map((line) => JSON.stringify(line))),
  };
}

const seedsOf = (values: object, scores: readonly number[]): ReportedRun[] =>
  scores.map((score, seed) => runOf({ ...values, seed, run_name: `run ${seed}` }, score));
const verdicts = (runs: ReportedRun[], metric = 'eval_accuracy'): unknown[] =>
  scoresOf(settingsOf(runs))
    .get(metric)!
    .map(({ difference }) => difference?.verdict);

describe('a comparison', () => {
  const baseline = seedsOf({ beta: 0 }, [0.5, 0.52, 0.48]);

  it('joins the seeds of a setting in a band', () => {
    const settings = settingsOf([...baseline, ...seedsOf({ beta: 0.1 }, [0.7])]);
    expect(settings.map(({ title, runs }) => [title, runs.length])).toEqual([
      ['beta=0', 3],
      ['beta=0.1', 1],
    ]);
    const { y, band } = bandOf(settings[0], 'eval_accuracy');
    expect([y[2], band?.low[2], band?.high[2]]).toEqual([0.5, 0.48, 0.52]);
  });

  it('calls a difference real only when its interval leaves out 0', () => {
    const others = [[0.8, 0.82, 0.81], [0.2, 0.21, 0.22], [0.9, 0.5, 0.6], [0.99]];
    const runs = [...baseline, ...others.flatMap((scores, i) => seedsOf({ beta: i + 1 }, scores))];
    expect(verdicts(runs)).toEqual([undefined, 'higher', 'lower', 'unclear', 'too few seeds']);
  });

  it('does not compare totals of different rewards', () => {
    const runs = [...baseline, ...seedsOf({ reward_weights: [2] }, [0.8, 0.82, 0.81])];
    expect([verdicts(runs, 'eval_reward')[1], verdicts(runs)[1]]).toEqual(['other reward', 'higher']);
  });

  it.each([
    [{ reward_funcs: ['regex'], reward_regex: 'a' }, { reward_regex: '.' }, ['other reward', 'higher']],
    [{ reward_funcs: ['environment'], environment: 'a.js' }, { environment: 'b.js' }, ['other reward', 'higher']],
    [{}, { dataset_name: 'easier.csv' }, ['other data', 'other data']],
    [{ eval_dataset_name: 'test.csv' }, { dataset_name: 'more.csv' }, ['higher', 'higher']],
  ])('under %j, says of the reward and the accuracy with %j: %j', (shared, changed, expected) => {
    const runs = [...seedsOf(shared, [0.5, 0.52, 0.48]), ...seedsOf({ ...shared, ...changed }, [0.8, 0.82, 0.81])];
    expect([verdicts(runs, 'eval_reward')[1], verdicts(runs)[1]]).toEqual(expected);
  });

  it('counts neither an unfinished run nor a repeated seed', () => {
    const runs = [runOf({ seed: 0 }, 0.5, 1), ...baseline, runOf({ seed: 9 }, 0.9, 1)];
    const settings = settingsOf(runs);
    expect(settings.map((setting) => setting.runs)).toEqual([runs.slice(1), runs.slice(0, 1)]);
    expect(scoresOf(settings).get('eval_accuracy')).toMatchObject([{ n: 3, mean: 0.5 }, { n: 0 }]);
  });
});

describe('a report', () => {
  const HOSTILE = '</pre></title><script>alert(1)</script><img src=x>"\' \\input{a} $&%#_^~\u0000\ud800';

  it('has a row of CSV for each setting and metric, and a config that repeats each setting', async () => {
    const runs = [...seedsOf({ beta: 0 }, [0.4, 0.5, 0.6]), ...seedsOf({ beta: 0.1 }, [0.7])];
    const { csv, html, latex } = await reportOn(runs);
    const { data } = Papa.parse(csv, { header: true, dynamicTyping: true, skipEmptyLines: true });
    const reach = (4.302652729749462 * 0.1) / Math.sqrt(3);
    const [low, high] = [0.5 - reach, 0.5 + reach].map((end): unknown => expect.closeTo(end, 10));
    expect(data).toMatchObject([
      { setting: 'beta=0', metric: 'eval_accuracy', n: 3, mean: 0.5, low, high },
      { setting: 'beta=0', metric: 'eval_reward' },
      { setting: 'beta=0.1', metric: 'eval_accuracy', n: 1, mean: 0.7, low: null, high: null },
      { setting: 'beta=0.1', metric: 'eval_reward' },
    ]);
    expect(latex).toContain('{beta=0} & 3 & $0.500 \\pm 0.248$');
    expect(html).toMatch(/every setting has:<\/p>\n<pre>method: grpo\n[^<]*lora_r: 8\n/);
    expect(html).toContain('--config setting-1.yaml --grid seed=0,1,2');
    const [, address] = /download="setting-2.yaml" href="[^,]+,([^"]+)"/.exec(html)!;
    const yaml = decodeURIComponent(address.replaceAll('&#39;', "'"));
    expect(resolveConfig([parseConfigYaml(yaml, 'report')]).config).toEqual({ ...runs[3].config, run_name: null });
  });

  it('keeps names, values and replies as text', async () => {
    const heldOut = [0, 2].map((step) => ({
      step,
      detail: { replies: [{ prompt: HOSTILE, reply: HOSTILE, reward: 0 }] },
    }));
    const samples = [
      { step: 1, cases: [{ problem: HOSTILE, answers: [], rollouts: [{ text: HOSTILE, reward: null }] }] },
    ];
    const { html, latex } = await reportOn([
      runOf({ run_name: HOSTILE, system_prompt: HOSTILE }, 0.5, 2, { 'held-out.jsonl': heldOut }),
      runOf({ system_prompt: '\\input{a} $&%#_^~\n\n]' }, 0.5, 2, { 'samples.jsonl': samples }),
    ]);
    expect(html).not.toMatch(/<script|<img|\0|NaN|undefined/);
    expect(html.match(/<\/title>/g)).toHaveLength(1);
    expect(html).toMatch(/held-out prompts[^]*&#60;script&#62;[^]*training prompts[^]*&#60;script&#62;/);
    expect(latex).toContain(
      '{system\\_prompt=\\textbackslash{}input\\{a\\} \\$\\&\\%\\#\\_\\textasciicircum{}\\textasciitilde{} ]} & 1',
    );
    const alone = await reportOn([runOf({ run_name: '=1+1' }, 0.5)]);
    expect(alone.csv).toContain(`"'=1+1",eval_accuracy`);
  });

  it('is made of runs with nothing to show', async () => {
    const { html, csv } = await reportOn([{ ...runOf({}, 0), metrics: EMPTY_LOG }]);
    expect(html).toContain('No run has both finished');
    expect(csv.trim().split('\n')).toHaveLength(1);
  });
});
