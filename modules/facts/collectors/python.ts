import { sh } from 'playbook-runner';
import { PYTHONS } from '../../shared/interpreters.ts';
import type { Collector, Request } from '../collector.ts';
import type { Probe, ProbeResults } from '../probe.ts';
import { wordsOf } from '../text.ts';

const RELEASE_LEVELS: Partial<Record<string, string>> = { a: 'alpha', b: 'beta', rc: 'candidate' };

/** `-V` answers before the interpreter has started up. */
function probe({ python: chosen }: Request): Probe {
  const ask = sh`command -v "$_python" && "$_python" -V 2>&1`;
  const script = chosen
    ? sh`_python=${wordsOf(chosen).at(-1)}; ${ask}`
    : sh`
    for _python in ${PYTHONS}; do
      has "$_python" || continue
      case $_python in
        # A version manager's shim takes a tenth of a second, and is there for versions that are not in use.
        python3.*) case $_task_path in */shims*) case $(command -v "$_python") in */shims/*) continue ;; esac ;; esac ;;
        # Without the developer tools, a Mac's python3 opens a window that offers them.
        *) on_linux || [ ! -x /usr/bin/xcode-select ] || xcode-select -p >/dev/null || continue ;;
      esac
      ${ask} && break
    done`;
  return { scripts: { python: script } };
}

function readPython(
  probed: ProbeResults,
): { executable: string; text: string; parts: (number | string)[] } | undefined {
  const found = /^(.+)\nPython ((\d+)\.(\d+)\.(\d+)(?:(a|b|rc)(\d+))?\S*)/m.exec(probed.output('python'));
  if (!found) return undefined;
  const [, executable = '', text = '', major, minor, micro, level = '', serial = 0] = found;
  const parts = [Number(major), Number(minor), Number(micro), RELEASE_LEVELS[level] ?? 'final', Number(serial)];
  return { executable, text, parts };
}

export const pythonVersion: Collector = {
  probe,
  facts: (probed) => ({ python_version: readPython(probed)?.text }),
};

export const python: Collector = {
  probe,
  facts(probed, request) {
    const found = readPython(probed);
    if (!found) return {};
    const [major, minor, micro, releaselevel, serial] = found.parts;
    return {
      python: {
        version: { major, minor, micro, releaselevel, serial },
        version_info: found.parts,
        executable: found.executable,
        has_sslcontext: true,
        type: 'cpython',
      },
      discovered_interpreter_python: request.python ? undefined : found.executable,
    };
  },
};
