// Modules that set something of the whole host. A case starts from what the one before has left, and the last leaves what is observed.
import type { Family, Generator } from '../case.ts';

const timezone: Generator = (random) => ({
  observe: 'readlink /etc/localtime',
  args: { name: random.pick(['UTC', 'Etc/UTC', 'Europe/Paris', 'Europe/Paris', 'Asia/Tokyo', 'No/Such']) },
  keywords: random.some({ diff: [true] }),
});

const hostname: Generator = (random) => ({
  observe: 'uname -n; cat /etc/hostname',
  args: { name: random.pick(['one', 'one', 'two', 'two.test']), ...random.some({ use: ['systemd', 'debian'] }, 0.5) },
});

const locale_gen: Generator = (random) => ({
  observe: "locale -a; grep -v '^#' /etc/locale.gen",
  args: {
    name: random.pick(['de_DE', 'de_DE', 'fr_FR', ['de_DE', 'fr_FR'], 'C.UTF-8', 'no_SUCH']),
    ...random.some({ state: ['absent'] }, 0.4),
  },
});

export const SETTINGS: Family = { modules: { timezone, hostname, locale_gen }, packages: ['locales', 'tzdata'] };
