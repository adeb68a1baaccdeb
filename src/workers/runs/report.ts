/** A report on stored runs. */
import { checkRunCount, reportOn, type Report, type ReportedRun } from '../../runs/report/report.ts';
import type { Database } from '../../storage/database.ts';
import { loggedSteps, readSteps } from '../../storage/run-logs.ts';
import { getRun } from '../../storage/runs.ts';
import { historyOf, infoOf } from './stored.ts';

/** The first run's setting is the baseline. */
export async function storedReport(database: Database, ids: readonly number[]): Promise<Report> {
  checkRunCount(ids.length);
  const runs: ReportedRun[] = [];
  for (const id of ids) {
    const run = await getRun(database, id);
    runs.push({
      ...infoOf(run),
      metrics: (await historyOf(database, run)).metrics,
      async readEnds(file) {
        const ends = (await loggedSteps(database, id, file)).filter((_, i, all) => i === 0 || i === all.length - 1);
        return (await readSteps(database, id, file, ends)).filter((line) => line !== undefined);
      },
    });
  }
  return reportOn(runs);
}
