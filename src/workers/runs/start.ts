/** What every run in a browser begins with: its config, and the place where it is kept. */
import { InputError } from '../../base/errors.ts';
import { checkTrainable, resolveConfig } from '../../runs/config/resolve.ts';
import type { TrainConfig } from '../../config/keys.ts';
import { Recorder, type RecorderOptions, type Saveable } from '../../runs/recorder.ts';
import { checkChanges, isDamageTo, NEW_LENGTH, type StartingPoint } from '../../runs/resume.ts';
import type { RunFacts } from '../../runs/folder/run-file.ts';
import { checkpointModel } from '../../storage/runs.ts';
import { resolveDraft } from '../config/draft.ts';
import { lazyDatabase, type LazyDatabase } from '../database.ts';
import type { Origins } from '../protocol.ts';
import { keepNewRun, keepStoredRun, type Keeping } from './keeping.ts';
import type { Resume, RunRequest } from './protocol.ts';
import type { PreparedRun } from './session.ts';
import { infoOf } from './stored.ts';

interface Subject {
  readonly title: string;
  readonly name: string;
  readonly config: TrainConfig;
  readonly notices: readonly string[];
  /** Set for a stored run. Without `step` it starts again. */
  readonly stored?: { readonly keeping: Keeping; readonly facts: RunFacts; readonly step?: number };
}

export interface Start extends Subject, Pick<PreparedRun, 'keys'> {
  readonly database: LazyDatabase;
  readonly origins: Origins;
}

async function storedStart({ id, step: wanted, changes }: Resume, database: LazyDatabase): Promise<Subject> {
  const { run, keeping } = await keepStoredRun(await database(), id);
  const { title, folder, facts, checkpoints } = run;
  // This fills in any key that is newer than the run.
  const saved = { source: title, values: run.config };
  const { config } = resolveConfig([saved, { source: 'Resume', values: changes ?? {} }]);
  const { lengthChanged } = checkChanges(title, resolveConfig([saved]).config, config);
  const step = wanted ?? checkpoints.at(-1)?.step;
  if (wanted === undefined && run.state === 'finished' && step !== run.step) {
    throw new InputError(`${title}: this run finished with no checkpoint of its last step, so it cannot go on.`);
  }
  const notices = [...facts.notices, ...(lengthChanged ? [NEW_LENGTH] : [])];
  return { title, name: folder, config, notices, stored: { keeping, facts, step } };
}

export async function startOf(request: RunRequest): Promise<Start> {
  const { hub, appUrl, judgeKeys = {} } = request;
  const database = lazyDatabase();
  const subject = 'draft' in request ? resolveDraft(request.draft) : await storedStart(request.resume, database);
  checkTrainable(subject.config);
  return { ...subject, database, origins: { hub, appUrl }, keys: { current: judgeKeys } };
}

/** Adds, to a fault of the checkpoint that a run was to go on from, how to do without it. */
export function withWayBack(error: unknown, { name: folder, stored }: Start): unknown {
  if (stored?.step === undefined || !isDamageTo(checkpointModel({ folder }, stored.step), error)) return error;
  return new InputError(`${error.message}\nOn the Runs screen, press Resume beside an earlier checkpoint.`);
}

/** Call it once every check has passed: only here does anything stored change. */
export async function beginKeeping(
  { title, name, config, notices, stored, database }: Start,
  run: Saveable,
  from: StartingPoint | undefined,
  found: Omit<RunFacts, 'working_directory' | 'notices'>,
  casesOf: RecorderOptions['casesOf'],
): Promise<Pick<PreparedRun, 'info' | 'recorder' | 'keeping'>> {
  const facts = { working_directory: '.', ...stored?.facts, ...found, notices: [...new Set(notices)] };
  const keeping = stored?.keeping ?? (await keepNewRun(database, name, { title, config, facts, state: 'training' }));
  const recorder = new Recorder(keeping.store, config, facts, { casesOf, keepsCheckpoints: true });
  await recorder.begin(run, from);
  return { info: infoOf({ title, folder: keeping.folder, config, facts, step: run.step }), recorder, keeping };
}
