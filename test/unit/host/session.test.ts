import { describe } from 'vitest';
import { sessionSuite } from './session-suite.ts';
import { rig } from './support.ts';

describe('a local sh', () => sessionSuite(() => rig({ ansible_connection: 'local' })));
