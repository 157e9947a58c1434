// npm runs this after `npm ci`, before `npm pack`, and in its own clone when it installs from a git URL.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// Its output goes to standard error: `npm pack` prints the tarball's name, and scripts read it.
const run = (command) => execSync(command, { stdio: ['ignore', 2, 2] });

const { npm_config_global: isGlobal, npm_config_install_links: copiesLinks } = process.env;
if (isGlobal === 'true' && copiesLinks !== 'true' && /[/]_cacache[/]tmp[/]git-clone/.test(process.cwd())) {
  // npm would link the command to its temporary clone, delete that, and perhaps report success.
  console.error('To install runner globally from git, add --install-links to the command.');
  process.exit(1);
}

// Under --global, npm leaves out the tools that the build needs.
if (!existsSync('node_modules/esbuild')) run('npm ci --global=false --prefix . --include=dev --ignore-scripts');
run('npm run --global=false --prefix . build');
