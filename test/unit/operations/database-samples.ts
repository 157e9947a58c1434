// Samples for the database modules. A stand-in for the client keeps what it is sent.
import fs from 'node:fs';
import { sh, type Change } from 'playbook-runner';
import type { Client } from '../../../modules/databases/shared/client.ts';
import { loadDump } from '../../../modules/databases/shared/dump-file.ts';
import { runStatements } from '../../../modules/databases/shared/statements.ts';
import type { Sample } from './samples.ts';

function sending(plan: (client: Client, folder: string) => Change): Sample {
  return {
    files: { sent: '', 'dump.sql': 'SELECT 1;\n' },
    async plan(_, folder) {
      const script = sh`(cat >${folder}/sent)`;
      const client: Client = { product: 'MySQL', script, secrets: {}, prelude: 'USE a;\n', identity: '' };
      return fs.readFileSync(`${folder}/sent`, 'utf8') === 'USE a;\nSELECT 1;\n' ? [] : [plan(client, folder)];
    },
    again: 'harmless',
  };
}

export const DATABASE_SAMPLES = {
  'database.load': sending((client, folder) =>
    loadDump.plan({ client, database: 'a', path: `${folder}/dump.sql`, resource: 'mysql:contents' }),
  ),
  'database.statements': sending((client) =>
    runStatements.plan({
      client,
      statements: ['SELECT 1'],
      failure: 'It failed',
      differences: [{ subject: 'a', after: { state: 'present' } }],
      scope: 'server',
      leaves: [['mysql-database:a', {}]],
      undo: [],
    }),
  ),
};
