import { pathToFileURL } from 'node:url';
import { chromium, type Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { outputOf } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const MARKUP = '</script><img src=x onerror="document.title=1"><!--<b>bold</b>';
let browser: Browser;

beforeAll(async () => {
  const executablePath = (await outputOf(['sh', '-c', 'command -v chromium'])).trim();
  browser = await chromium.launch({ executablePath, timeout: 200_000, args: ['--disable-gpu', '--disable-quic'] });
});
afterAll(() => browser.close());

async function openReport(hosts: string) {
  const project = scratchProject({
    inventory: `${hosts} ansible_connection=local\n`,
    'vars.json': JSON.stringify({ markup: MARKUP }),
    'site.yml': playbook(`
      - { name: 'Greet {{ markup }}', debug: { msg: '{{ item }}' }, loop: ['{{ markup }}'] }
      - name: Write
        copy: { dest: '{{ playbook_dir }}/out', content: "{{ markup }}\\n" }
        when: inventory_hostname == 'web001'
      - { name: Check, fail: { msg: 'disk full {{ markup }}' }, when: inventory_hostname.endswith('02') }
    `),
  });
  await project.play(['--diff', '-e', '@vars.json'], { env: { RUNNER_HISTORY_DETAILS: 'yes' } });
  (await project.runner(['report', '--html', 'page.html'])).succeeded();
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const [troubles, requests]: string[][] = [[], []];
  page.on('pageerror', (error) => troubles!.push(error.message));
  page.on('console', (message) => troubles!.push(message.text()));
  page.on('request', (request) => requests!.push(request.url()));
  const url = pathToFileURL(project.path('page.html')).href;
  await page.goto(url);
  expect({ troubles, requests }).toEqual({ troubles: [], requests: [url] });
  return { page, texts: (selector: string) => page.locator(selector).allTextContents() };
}

test('three hosts: the grid, timeline, diffs and failures, with markup as text', async () => {
  const { page, texts } = await openReport('web[001:003]');
  expect(await texts('#totals .badge')).toEqual(['1 host failed', '1 host changed', '1 host unchanged']);
  expect(await texts('#grid thead div')).toEqual(['web001', 'web002', 'web003']);
  expect((await texts('#grid td')).join('')).toBe('✓✓✓●–––✗–');
  expect(await texts('.lane > span:first-child')).toEqual([`Greet ${MARKUP}`, 'Write', 'Check']);
  expect(await texts('#failures pre')).toEqual([`disk full ${MARKUP}`]);
  expect(await page.innerText('#origin')).toMatch(/^runner play site.yml .*--diff -e @vars.json\nby root, in \//);
  expect(await texts('#changes pre')).toEqual([expect.stringMatching(/^file \/.*\/out$/)]);
  expect(await texts('#diffs .added')).toContain(`+${MARKUP}\n`);

  await page.click('#grid button.failed');
  expect(await page.innerText('dialog')).toMatch(/Check.*web002.*disk full <\/script>/s);
  expect(await page.locator('img, b').count()).toBe(0);
  expect(await page.title()).toBe('site.yml');
});

test('500 hosts: those that did the same share a column, and the filter narrows every part', async () => {
  const { page, texts } = await openReport('web[001:500]');
  expect(await texts('#grid thead div')).toEqual([
    '5 × web002, web102, web202, web302, web402',
    'web001',
    '494 × web[003:101], web[103:201], web[203:301], web[303:401], web[403:500]',
  ]);
  await page.uncheck('#group');
  expect(await page.locator('#grid td').count()).toBe(1500);

  await page.fill('#filter', 'DISK web1');
  expect(await texts('#grid thead div')).toEqual(['web102']);
  expect(await texts('#failures .hosts')).toEqual(['web102']);
  expect(await page.isVisible('#diffs')).toBe(false);

  await page.fill('#filter', '');
  await page.selectOption('#ending', 'changed');
  expect(await texts('#grid tbody tr:not(.play) th')).toEqual(['Write']);
  await page.fill('#filter', 'no such thing');
  expect(await page.innerText('#grid')).toContain('Nothing matches');
});

test("a plan's page has markup as text, and folds what is long", async () => {
  const project = scratchProject({
    'vars.json': JSON.stringify({ markup: MARKUP }),
    'site.yml': playbook(`
      - name: 'Write {{ markup }}'
        copy: { dest: '{{ playbook_dir }}/<b>', content: "{{ (markup + '\\n') * 50 }}last" }
    `),
  });
  const { stdout } = await project.runner(['plan', 'site.yml', '-i', 'inventory', '-e', '@vars.json', '--output=html']);
  const page = await browser.newPage();
  const troubles: string[] = [];
  page.on('console', (message) => troubles.push(message.text()));
  await page.setContent(stdout);
  expect(await page.innerText('article')).toContain(`Write ${MARKUP}`);
  expect(await page.isVisible('text=+last')).toBe(false);
  await page.click('summary');
  expect(await page.isVisible('text=+last')).toBe(true);
  expect([troubles, await page.locator('img, b, script').count()]).toEqual([[], 0]);
});
