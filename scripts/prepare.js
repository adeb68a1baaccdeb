/** npm runs this before it packs, and when it installs from a git URL. Plain JavaScript: nothing may be installed yet. */
import { execSync } from 'node:child_process';
import { realpathSync } from 'node:fs';

const { INIT_CWD = '.', npm_command: command } = process.env;

// It also runs it after `npm ci` in a checkout, which needs only the kernels.
if (!['ci', 'install'].includes(command) || realpathSync(INIT_CWD) !== process.cwd()) {
  // `npm pack` prints the archive's name, and scripts read it, so the build speaks on stderr.
  execSync('node scripts/ensure-installed.js && npm run -s build', { stdio: ['ignore', 2, 2] });
} else {
  await import('./build-kernels.js');
}
