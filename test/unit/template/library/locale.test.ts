import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

test("dates are written and read in the controller's locale", async () => {
  const project = scratchProject({
    // What glibc's program prints for de_DE.
    'bin/locale': `#!/bin/sh
      printf '%s\\n' 'So;Mo;Di;Mi;Do;Fr;Sa' 'Sonntag;Montag;Dienstag;Mittwoch;Donnerstag;Freitag;Samstag' \\
        'Jan;Feb;Mär;Apr;Mai;Jun;Jul;Aug;Sep;Okt;Nov;Dez' \\
        'Januar;Februar;März;April;Mai;Juni;Juli;August;September;Oktober;November;Dezember' \\
        ';' '%a %d %b %Y %T %Z' '%d.%m.%Y' '%T' ''`,
    'site.yml': playbook(`
      - name: show
        debug:
          msg:
            - "{{ '%A %B [%p] %x, %c' | strftime(5184000, utc=true) }}"
            - "{{ ('02.03.1970' | to_datetime('%x')).ctime() }}"
            - "{{ ('MÄRZ' | to_datetime('%B')).month }}"
    `),
  });
  const env = { LC_ALL: 'de_DE.UTF-8', PATH: `${project.path('bin')}:${process.env.PATH}` };
  expect((await project.play([], { env })).task('show').result!.msg).toEqual([
    'Montag März [] 02.03.1970, Mo 02 Mär 1970 00:00:00 UTC',
    'Mon Mar  2 00:00:00 1970',
    3,
  ]);
});
