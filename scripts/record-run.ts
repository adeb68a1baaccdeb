/** `npm run record -- PRESET FOLDER...` makes finished runs of a preset, and of its baseline, into the app's recorded examples. */
import { InputError } from '../src/base/errors.ts';
import { writeFiles } from '../src/cli/folder.ts';
import { packagePath } from '../src/cli/paths.ts';
import { printResult, reportingFailure } from '../src/cli/terminal.ts';
import { isPresetName } from '../src/methods/registry.ts';
import { recording } from './learning/recording.ts';

const RECORDED = 'src/ui/recorded/runs';

await reportingFailure(async () => {
  const [preset, ...folders] = process.argv.slice(2);
  if (folders.length === 0 || !isPresetName(preset))
    throw new InputError("Give a preset's name, and then its runs' folders.");
  for (const folder of folders) {
    const { name, zip } = await recording(preset, folder);
    await writeFiles(packagePath(RECORDED), [{ path: name, chunks: () => [zip] }]);
    printResult(`${RECORDED}/${name}: ${zip.length} bytes`);
  }
});
