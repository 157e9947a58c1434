import { createHash } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import { CONTROLLER_ADDRESS } from '../../system/support/host.ts';
import type { Family, Generator } from '../case.ts';
import { anything, attributes } from './files.ts';

export const WEB_PORT = 8080;
const SITE = `http://${CONTROLLER_ADDRESS}:${WEB_PORT}`;
const SUM = createHash('sha256').update('new\n').digest('hex');

/** `/echo` describes the request, so that what each tool sent is compared too. */
export const answer: RequestListener = (request, response) => {
  const { url = '', method, headers } = request;
  const reply = (status: number, body: string, more = {}): void => {
    response.sendDate = false;
    response.writeHead(status, { 'content-length': Buffer.byteLength(body), connection: 'close', ...more }).end(body);
  };
  // A client may hang up before it has sent all that it announced.
  void text(request)
    .catch(() => 'cut short')
    .then((body) => {
      const echo = JSON.stringify({
        method,
        body,
        type: headers['content-type'],
        login: headers.authorization,
        x: headers['x-a'],
      });
      if (url.startsWith('/moved')) reply(Number(url.slice(-3)), '', { location: '/echo' });
      else if (url === '/locked' && !headers.authorization) reply(401, 'no', { 'www-authenticate': 'Basic realm="a"' });
      else if (url === '/echo' || url === '/locked')
        reply(200, echo, { 'content-type': 'application/json', 'set-cookie': 'a=1' });
      else if (url === '/named') reply(200, 'new\n', { 'content-disposition': 'attachment; filename="given.txt"' });
      else if (url === '/sums') reply(200, `${SUM}  file\n`);
      else if (url === '/old' && headers['if-modified-since']) reply(304, '');
      else if (url === '/file' || url === '/old') reply(200, 'new\n', { 'content-type': 'text/plain' });
      else reply(404, 'missing');
    });
};

const LOGIN = { url_username: 'ada', url_password: 'made-up' };

const get_url: Generator = (random, { dir }) => ({
  setup: anything(random, 't', random.pick(['old\n', 'new\n'])),
  args: {
    url: SITE + random.pick(['/file', '/file', '/file', '/old', '/named', '/nosuch', '/moved302', '/locked']),
    dest: `${dir}/${random.pick(['t', 't', 't', 't', '', 'x/t'])}`,
    ...random.some({ checksum: [`sha256:${SUM}`, `sha256:${SITE}/sums`, `md5:${'0'.repeat(32)}`, 'bad'] }, 0.35),
    ...random.some({ force: [true], backup: [true] }),
    ...(random.chance(0.3) && LOGIN),
    ...attributes(random, 0.15),
  },
});

const uri: Generator = (random, { dir }) => ({
  setup: anything(random, 't'),
  args: {
    url: SITE + random.pick(['/echo', '/echo', '/echo', '/file', '/nosuch', '/moved302', '/moved307', '/locked']),
    ...random.some({ method: ['POST', 'PUT', 'DELETE', 'HEAD'], return_content: [true] }, 0.5),
    ...random.pick([
      {},
      { body: 'a=é' },
      { body: random.pick([{ a: [1, null], b: 'é' }, '{"a": 1}']), body_format: 'json' },
      { body: random.pick([{ a: 'x y', b: [1, 2] }, [['a', '&']]]), body_format: 'form-urlencoded' },
    ]),
    ...(random.chance(0.3) && { ...LOGIN, force_basic_auth: random.chance(0.5) }),
    ...random.some({
      follow_redirects: ['all', 'none'],
      status_code: [[200, 404], 302],
      headers: [{ 'X-A': 1 }, { 'content-type': 'a/b' }],
    }),
    ...random.some({ dest: [`${dir}/t`], creates: [`${dir}/t`], removes: [`${dir}/t`] }, 0.1),
  },
});

const ORIGIN = `export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z
git init -b main origin; cd origin; git config user.name Tests; git config user.email tests@example.invalid
commit() { echo $1 >f; git add f; git commit -m $1; }
commit one; git tag v1; commit two; git tag -a v2 -m v2; git checkout -b side; commit side; git checkout main; commit three`;

const git: Generator = (random, { dir }) => {
  const origin = posix.join(dir, '../origin');
  const steps = ['git reset --hard v1', 'git checkout side', 'git checkout v2', 'echo dirty >f', 'echo 1 >extra'];
  const cloned = `git clone ${random.pick(['', '', '--depth 1'])} file://${origin} t; cd t; ${random.several(steps, 2).join('; ') || ':'}`;
  return {
    setup: random.pick([':', 'mkdir t', cloned, cloned, cloned]),
    observe: `cd t && { git rev-parse HEAD --abbrev-ref HEAD; git status --short; git remote -v; git rev-list --count HEAD; cat f; cd ..; rm -r t; }`,
    args: {
      repo: random.pick([`file://${origin}`, `file://${origin}`, origin]),
      dest: `${dir}/t`,
      ...random.some({ version: ['main', 'side', 'v1', 'v2', 'nosuch'] }, 0.7),
      ...random.some({ force: [true], depth: [1] }, 0.3),
      ...random.some({ update: [false], clone: [false], single_branch: [true] }, 0.1),
    },
  };
};

export const NETWORK: Family = {
  isContained: true,
  modules: { get_url, uri, git },
  packages: ['curl', 'git'],
  before: ORIGIN,
};
