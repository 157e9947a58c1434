// What get_url and uri must do, whichever program carries their requests.
import { createHash } from 'node:crypto';
import { expect } from 'vitest';
import { prints, says, type Row } from './task-table.ts';
import { LOGIN } from './web-server.ts';

const SHA256 = createHash('sha256').update('hello\n').digest('hex');

export const FILES = { '/a.txt': 'hello\n', '/b.txt': 'other\n', '/SUMS': `00  b.txt\n${SHA256} *./a.txt\n` };

export function withLogin(url: string): string {
  return url.replace('//', `//${LOGIN.user}:${encodeURIComponent(LOGIN.password)}@`);
}

/** `url` serves `FILES`, and `folder` is an empty one on the host. */
export function httpRows(url: string, proxy: string, folder: string): Row[] {
  const get = (path: string, name: string, args = {}) => ({
    get_url: { url: url + path, dest: `${folder}/${name}`, ...args },
  });
  const uri = (path: string, args = {}) => ({ uri: { url: url + path, ...args } });
  const post = { method: 'POST', body: 'é' };
  return [
    ['check', { ...get('/a.txt', 'never'), check_mode: true }, 'changed'],
    ['first', get('/a.txt', 'a', { mode: '0600' }), 'changed', { status_code: 200, msg: 'OK (6 bytes)', mode: '0600' }],
    ['second', get('/a.txt', 'a'), 'ok', { status_code: 304 }],
    ['new mode', get('/a.txt', 'a', { mode: '0640' }), 'changed', { mode: '0640' }],
    ['forced', get('/a.txt', 'a', { force: true }), 'ok', { status_code: 200 }],
    ['listed checksum', get('/a.txt', 'a', { checksum: `sha256:${url}/SUMS` }), 'ok', { msg: 'file already exists' }],
    ['wrong checksum', get('/b.txt', 'a', { checksum: 'md5:00' }), 'failed', says('did not match')],
    ['named by the server', get('/reply?body=n&content-disposition=attachment;filename=../n', ''), 'changed'],
    ['chunks', get('/chunks', 'c'), 'changed', { size: 12 }],
    ['gzip', get('/gzip', 'g'), 'changed'],
    ['cut short', get('/short', 'a', { force: true }), 'failed'],
    ['cut short in chunks', get('/short-chunks', 'a', { force: true }), 'failed'],
    ['silent', get('/silent', 's', { timeout: 1 }), 'failed', says('timed out')],
    ['missing', get('/missing', 'm'), 'failed', { status_code: 404 }],
    ['endless redirects', get('/loop', 'l'), 'failed', { status_code: 302 }],
    ['redirect to a file', get(`/reply?status=302&location=file://${folder}/a`, 'f'), 'failed', { status_code: 302 }],
    prints('files', `cd ${folder}; echo $(ls -A); cat a g`, 'a c g n\nhello\nunpacked'),
    ['HEAD with a body', uri('/echo', { method: 'HEAD', body: 'x', timeout: 5 }), 'ok'],
    ['uri check', { ...uri('/echo', post), check_mode: true }, 'skipping'],
    [
      'json',
      uri('/echo', { method: 'PUT', body: { a: [1] }, body_format: 'json' }),
      'ok',
      { json: { method: 'PUT', body: '{"a": [1]}' } },
    ],
    [
      'form',
      uri('/echo', { ...post, body: { a: 'x y', b: [1, 2] }, body_format: 'form-urlencoded' }),
      'ok',
      { json: { body: 'a=x+y&b=1&b=2' } },
    ],
    [
      'multipart',
      uri('/echo', { ...post, body: { a: 'x' }, body_format: 'form-multipart' }),
      'ok',
      { json: { body: expect.stringContaining('name="a"\r\n\r\nx\r\n--') } },
    ],
    [
      'upload',
      uri('/echo', { method: 'POST', src: `${folder}/a`, remote_src: true }),
      'ok',
      { json: { body: 'hello\n' } },
    ],
    ['quotes in a header', uri('/echo', { headers: { A: '"\\$x' } }), 'ok', { json: { headers: { a: '"\\$x' } } }],
    ['line break in a header', uri('/echo', { headers: { A: '1\nB: 2' } }), 'failed', says('Invalid header')],
    ['header named failed', uri('/reply?failed=1&x-y=2'), 'ok', { x_y: '2' }],
    ['wrong status', uri('/missing', { return_content: true }), 'failed', { status: 404, content: 'no such page' }],
    ['basic', uri('/basic', LOGIN), 'ok'],
    ['digest', uri('/digest', LOGIN), 'ok'],
    ['no login', uri('/basic'), 'failed', { status: 401 }],
    [
      'cookie',
      uri('/reply?status=302&location=/echo&set-cookie=s=1'),
      'ok',
      { redirected: true, json: { headers: { cookie: 's=1' } } },
    ],
    ['POST stays', uri('/reply?status=307&location=/echo', post), 'failed', { status: 307 }],
    [
      'POST follows',
      uri('/reply?status=307&location=/echo', { ...post, follow_redirects: 'all' }),
      'ok',
      { json: post },
    ],
    ['proxy refuses', { ...uri('/echo'), environment: { http_proxy: proxy } }, 'failed', { status: 407 }],
    ['proxy admits', { ...uri('/echo'), environment: { http_proxy: withLogin(proxy) } }, 'ok'],
    ['no_proxy', { ...uri('/echo'), environment: { http_proxy: proxy, no_proxy: new URL(url).hostname } }, 'ok'],
  ];
}
