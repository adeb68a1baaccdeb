/** A report on some runs: one HTML page that needs no script and no other file, with its table as CSV and LaTeX. */
import { InputError } from '../../base/errors.ts';
import { batchesOf, indices } from '../../base/lists.ts';
import { latestStep } from '../../base/metric-log.ts';
import { threeDigits } from '../../base/statistics.ts';
import { valueText } from '../../config/diff.ts';
import { isMethodName, methodOf, type ConfigKey } from '../../methods/registry.ts';
import { resolveConfig } from '../config/resolve.ts';
import { configToYaml } from '../config/yaml.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import type { LoggedRun } from '../diagnosis/finding.ts';
import { hasChosenRewards, hasOneReward, loggedRewards } from '../logged-rewards.ts';
import { chart, swatch } from './chart.ts';
import {
  finalScores,
  hasFinished,
  scoresOf,
  settingKeys,
  settingsOf,
  type ComparedRun,
  type Score,
  type Scores,
  type Setting,
} from './compare.ts';
import { Html, markup } from './html.ts';
import { beforeAndAfter, type ReadEnds, type SampleReply } from './replies.ts';
import { scoresCsv, scoresLatex, scoreWords, seedCount, tableNote } from './score-table.ts';
import { STYLE } from './style.ts';

export interface ReportedRun extends ComparedRun, LoggedRun {
  readonly readEnds: ReadEnds;
}

export interface Report {
  readonly html: string;
  readonly csv: string;
  readonly latex: string;
}

type Settings = readonly Setting<ReportedRun>[];

const MOST_RUNS = 1000;
const METRICS_A_TABLE = 3;
const LONGEST_TEXT = 1200;
/** Besides the method's own. */
const USUAL_SCORES = ['accuracy', 'coverage', 'candidate_brier', 'candidate_ece'];
const TRAINING_CHARTS = ['reward', 'completions/mean_length', 'entropy', 'grad_norm', 'kl'];
const USUAL_KEYS: readonly ConfigKey[] = ['method', 'model_name_or_path', 'dataset_name'];

/** Call it before their logs are read. */
export function checkRunCount(count: number): void {
  if (count > MOST_RUNS) throw new InputError(`That is ${count} runs, and a report takes at most ${MOST_RUNS}.`);
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** The held-out metrics to read first. */
function leadingMetrics(runs: readonly ReportedRun[]): string[] {
  const names = runs.flatMap(({ config, metrics }) => {
    const { kind, headlineMetrics = USUAL_SCORES } = methodOf(config);
    const hasParts = !kind && hasChosenRewards(config) && !hasOneReward(config);
    const parts = hasParts ? loggedRewards(config, metrics.keys()).map(({ key }) => key) : [];
    return ['reward', ...headlineMetrics, ...parts].map((name) => `eval_${name}`);
  });
  return [...new Set(names)];
}

function table(kind: string, columns: readonly string[], rows: readonly (readonly (Html | string | number)[])[]): Html {
  return markup`<table class="${kind}">
<thead><tr>${columns.map((name) => markup`<th scope="col">${name}</th>`)}</tr></thead>
<tbody>
${rows.map(([first, ...rest]) => markup`<tr><th scope="row">${first}</th>${rest.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`)}</tbody>
</table>`;
}

function fileLink(name: string, text: string): Html {
  const address = `data:application/octet-stream,${encodeURIComponent(text.replace(/\p{Cs}/gu, '\uFFFD'))}`;
  return markup`<a download="${name}" href="${address}">${name}</a>`;
}

function folded(summary: string, content: Html | readonly Html[]): Html {
  return markup`<details><summary>${summary}</summary>${content}</details>`;
}

function scoreCell(score: Score, setting: Setting): Html {
  const { mean, interval, verdict, difference, isReal } = scoreWords(score, setting);
  const compared = markup`<div><small class="${isReal && 'real'}">${verdict}</small></div><div><small>${difference}</small></div>`;
  return markup`<strong>${mean}</strong> <small>${interval}</small>${verdict !== '' && compared}`;
}

function scoreTables(settings: Settings, scores: Scores, metrics: readonly string[]): Html[] {
  const size = Math.ceil(metrics.length / Math.ceil(metrics.length / METRICS_A_TABLE)) || 1;
  return batchesOf(metrics, size).map((batch) =>
    table(
      'scores',
      ['Setting', 'Seeds', ...batch],
      settings.map((setting, i) => [
        markup`${swatch(i)}${setting.title}`,
        seedCount(setting),
        ...batch.map((metric) => scoreCell(scores.get(metric)![i], setting)),
      ]),
    ),
  );
}

function scoresSection(
  settings: Settings,
  scores: Scores,
  leading: readonly string[],
  files: Omit<Report, 'html'>,
): Html {
  if (scores.size === 0) return markup`<p>No run has both finished and been scored on held-out rows.</p>`;
  const others = [...scores.keys()].filter((metric) => !leading.includes(metric));
  return markup`${scoreTables(settings, scores, leading)}
<p class="note">${tableNote(settings)}</p>
<p class="files">Save the table: ${fileLink('scores.csv', files.csv)}, ${fileLink('scores.tex', files.latex)}</p>
${others.length > 0 && folded(counted(others.length, 'other metric'), scoreTables(settings, scores, others))}
${folded('The table as LaTeX', markup`<pre>${files.latex}</pre>`)}`;
}

function differences(settings: Settings): Html {
  const keys = settingKeys(settings.map(({ config }) => config));
  if (keys.length === 0) return markup`<p>Only the seed.</p>`;
  const value = (i: number, key: ConfigKey): Html => markup`<code>${valueText(settings[i].config[key])}</code>`;
  const title = (i: number): Html => markup`${swatch(i)}${settings[i].title}`;
  // Whichever there are more of go down the page.
  return keys.length > settings.length
    ? table(
        'keys',
        ['Key', ...settings.map(({ title }) => title)],
        keys.map((key) => [key, ...settings.map((_, i) => value(i, key))]),
      )
    : table(
        'keys',
        ['Setting', ...keys],
        settings.map((_, i) => [title(i), ...keys.map((key) => value(i, key))]),
      );
}

/** Both ends, since a question and an answer come last. */
function shortened(text: string): string {
  const characters = [...text];
  if (characters.length <= LONGEST_TEXT) return text;
  return [...characters.slice(0, LONGEST_TEXT / 2), ' … ', ...characters.slice(-LONGEST_TEXT / 2)].join('');
}

function replyCell(sample: SampleReply | undefined, hasPrompt: boolean): Html {
  if (!sample) return markup``;
  const { prompt, reply, reward, correct } = sample;
  const mark = correct === undefined ? '' : correct ? 'Right, ' : 'Wrong, ';
  return markup`${hasPrompt && markup`<div class="note">${shortened(prompt)}</div>`}<div>${shortened(reply)}</div><small>${mark}reward ${threeDigits(reward ?? NaN)}</small>`;
}

async function repliesOf({ title, runs }: Settings[number], index: number): Promise<Html | undefined> {
  const run = runs.find(hasFinished) ?? runs[0];
  const found = await beforeAndAfter(run.readEnds);
  if (!found) return undefined;
  const { isHeldOut, ends } = found;
  const rows = indices(Math.max(...ends.map(({ replies }) => replies.length))).map((row) => [
    ...(isHeldOut ? [shortened(ends[0].replies.at(row)?.prompt ?? '')] : []),
    ...ends.map(({ replies }) => replyCell(replies.at(row), !isHeldOut)),
  ]);
  const source = isHeldOut
    ? 'the first held-out prompts'
    : "each step's first training prompts, and the middle reply by reward";
  return markup`<h3>${swatch(index)}${title} <small>Seed ${run.config.seed}: ${source}</small></h3>
${table('replies', [...(isHeldOut ? ['Prompt'] : []), ...ends.map(({ step }) => `Step ${step}`)], rows)}`;
}

function runsTable(settings: Settings, metrics: readonly string[]): Html {
  const rows = settings.flatMap(({ runs }, i) =>
    runs.map((run) => {
      const { title, config, totalSteps } = run;
      const warnings = diagnose(run).flatMap((finding) => (finding.isGoodNews ? [] : finding.title));
      const [step, scores] = [latestStep(run.metrics), finalScores(run)];
      return [
        markup`${swatch(i)}${title}${warnings.map((warning) => markup`<div class="note">Warning: ${warning}</div>`)}`,
        config.seed,
        hasFinished(run) ? step : `${step} of ${totalSteps}`,
        ...metrics.map((metric) => threeDigits(scores[metric])),
      ];
    }),
  );
  return table('runs', ['Run', 'Seed', 'Steps', ...metrics], rows);
}

/** The keys that all settings share, and that are not at their method's defaults. */
function sharedValues(settings: Settings): string {
  const configs = settings.map(({ config }) => config);
  const [first, differing] = [configs[0], settingKeys(configs)];
  const method = isMethodName(first.method) ? first.method : undefined;
  const usual = resolveConfig([{ source: 'defaults', values: { method } }], { checkConflicts: false }).config;
  return settingKeys([first, { ...usual, method: '' }])
    .filter((key) => !differing.includes(key))
    .map((key) => `${key}: ${valueText(first[key])}`)
    .join('\n');
}

function recipeOf({ title, config, runs }: Settings[number], index: number): Html {
  const [name, yaml] = [`setting-${index + 1}`, configToYaml(config)];
  const seeds = runs.map((run) => run.config.seed).join();
  return markup`<h3>${swatch(index)}${title}</h3>
<pre>rollout sweep --config ${name}.yaml --grid seed=${seeds} --output ${name}</pre>
<p class="files">Save its config: ${fileLink(`${name}.yaml`, yaml)}</p>
${folded(`Every key of ${name}.yaml`, markup`<pre>${yaml}</pre>`)}`;
}

/** The first run's setting is the baseline. */
export async function reportOn(runs: readonly ReportedRun[]): Promise<Report> {
  const settings = settingsOf(runs);
  const scores = scoresOf(settings);
  const wanted = leadingMetrics(runs);
  const leading = wanted.filter((metric) => scores.has(metric));
  const files = { csv: scoresCsv(settings, scores), latex: scoresLatex(settings, scores, leading) };
  const replies: Html[] = [];
  for (const [index, setting] of settings.entries()) replies.push((await repliesOf(setting, index)) ?? markup``);

  const keys = settingKeys(runs.map(({ config }) => config));
  const title =
    keys.length > 0 && keys.length <= 3
      ? `Runs by ${keys.join(', ')}`
      : runs.length > 1
        ? 'Runs compared'
        : runs[0].title;
  const shared = USUAL_KEYS.filter((key) => !keys.includes(key) && runs[0].config[key]);
  const page = markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${new Html(STYLE)}</style>
</head>
<body>
<main>
<h1>${title}</h1>
<p class="note">${[`${counted(runs.length, 'run')} of ${counted(settings.length, 'setting')}, from Rollout Studio`, ...shared.map((key) => `${key}: ${valueText(runs[0].config[key])}`)].join(' · ')}</p>
<h2>Final held-out scores</h2>
${scoresSection(settings, scores, leading, files)}
<h2>Charts</h2>
<ul class="legend">${settings.map((setting, i) => markup`<li>${swatch(i)}${setting.title}</li>`)}</ul>
<div class="charts">${[...wanted, ...TRAINING_CHARTS].map((metric) => chart(settings, metric))}</div>
<p class="note">Against the step. A line is the mean over seeds, and its band runs from the lowest seed to the highest. Metrics that start with eval_ are of held-out rows.</p>
<h2>What differed</h2>
${differences(settings)}
${replies.some((each) => each.markup) && markup`<h2>Replies before and after</h2>${replies}`}
<h2>The runs</h2>
${runsTable(settings, leading.slice(0, 2))}
<h2>To repeat it</h2>
<p>A config names its model and its data, and does not hold them. Apart from the defaults, every setting has:</p>
<pre>${sharedValues(settings)}</pre>
${settings.map(recipeOf)}
</main>
</body>
</html>
`;
  return { html: page.markup, ...files };
}
