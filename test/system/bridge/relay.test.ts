// The shell behind a relay must do all that any other does.
import path from 'node:path';
import { afterAll, beforeAll, vi } from 'vitest';
import { Bridge } from '../../../src/bridge/bridge.ts';
import { builtinPlugins } from '../../../src/template/library.ts';
import type { Keyring } from '../../../src/vault/keyring.ts';
import { sessionSuite } from '../../unit/host/session-suite.ts';
import { rig, type RigOptions } from '../../unit/host/support.ts';
import { ansibleTool, scratchProject } from '../support/lab.ts';

/** Runs each command twice, as a plugin does that has missed the first answer. */
const project = scratchProject({
  'connection_plugins/twice.py': `
    import shutil, subprocess
    from ansible.plugins.connection import ConnectionBase

    class Connection(ConnectionBase):
        transport = 'twice'

        def exec_command(self, cmd, in_data=None, sudoable=True):
            for _ in range(1 if 'mkdir' in cmd else 2):
                done = subprocess.run(['sh'], input=cmd.encode(), capture_output=True)
            return done.returncode, done.stdout, done.stderr

        def put_file(self, in_path, out_path):
            shutil.copy(in_path, out_path)

        _connect = fetch_file = close = lambda *_: None`,
});

beforeAll(() => void vi.stubEnv('HOME', project.home));
afterAll(() => void vi.unstubAllEnvs());

let bridge: Bridge | undefined;
const options: RigOptions = {
  settings: {
    ANSIBLE_CONNECTION_PLUGINS: project.path('connection_plugins'),
    RUNNER_BRIDGE_PYTHON: path.join(path.dirname(ansibleTool('ansible')), 'python'),
  },
  plugins(context) {
    const keyring = { keys: [] } as unknown as Keyring;
    bridge ??= new Bridge({ ...context, keyring, notice() {}, plugins: builtinPlugins, native: () => undefined });
    return bridge.hostPlugins;
  },
};

sessionSuite(() => rig({ ansible_connection: 'twice' }, options));
