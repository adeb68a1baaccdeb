/** `run.json`: what a run's config leaves unsaid. */
import { z } from 'zod';
import type { ByteSource, OutputFile } from '../../base/bytes.ts';
import { KNOWN_RULES } from '../../data/keys.ts';
import { readVersioned, versionedFile } from '../../model/file-contents.ts';
import { fingerprintSchema } from '../../model/fingerprint.ts';

export const RUN_FILE = 'run.json';
const RUN_VERSION = 1;

const count = z.int().nonnegative();

/** Two replies of one prompt, by their places in `samples.jsonl` and a hash of their texts. The user prefers the first. */
const pair = z.object({ step: count, group: count, better: count, worse: count, hash: count });

export type Pair = Readonly<z.output<typeof pair>>;

/** The optional keys are absent from the folders of earlier versions. */
const schema = z.object({
  /** Where the config's relative paths start. */
  working_directory: z.string(),
  /** Empty for a run that was imported without this file. */
  data_sha256: z.string(),
  /** How its rows were read and split. Absent means 1. */
  data_rules: z.literal(KNOWN_RULES).optional(),
  base_model_hash: z.string().optional(),
  base_model_fingerprint: fingerprintSchema.omit({ weights: true }).optional(),
  /** Of a base that came from the Hub. */
  base_model_commit: z.object({ id: z.string(), commit: z.string() }).optional(),
  /** The local time at which the run began. For its chat template, that is always the time. */
  date: z.iso.datetime({ local: true }).optional(),
  title: z.string().optional(),
  /** Those marked in the reward debugger. */
  pairs: z.array(pair).readonly().optional(),
  /** Of a finished run that ships as an example, with only its numbers: the back end that trained it. */
  recorded_with: z.string().optional(),
  total_steps: count.optional(),
  train_rows: count.optional(),
  held_out_rows: count.optional(),
  /** Why it last ended, if it failed. */
  error: z.string().optional(),
  notices: z.array(z.string()).readonly().default([]),
});

export type RunFacts = Readonly<z.output<typeof schema>>;

export function runFile(facts: RunFacts): OutputFile {
  return versionedFile(RUN_FILE, RUN_VERSION, facts);
}

export function readRunFile(source: ByteSource): Promise<RunFacts> {
  return readVersioned(source, RUN_VERSION, schema);
}
