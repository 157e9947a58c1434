import { expect, test } from 'vitest';
import { notePackageScripts, packagesStartingServices } from '../../../../modules/shared/package-scripts.ts';
import { Forecast, PlannedMachine } from '../../../../src/host/forecast.ts';

test('a package may start a new unit only if that is there by then', () => {
  const machine = new PlannedMachine();
  const task = (name: string): Forecast => new Forecast(() => machine, name);
  const starters = () =>
    [undefined, 'helper@1.service', 'shop.service'].map((unit) => packagesStartingServices(task('start'), unit));
  notePackageScripts(task('install'), 'systemctl start main', ['/lib/systemd/system/helper@.socket']);
  task('write').mark('file:/etc/systemd/system/shop.service', true);
  expect(starters()).toEqual(['install', 'install', undefined]);
  notePackageScripts(task('install more'), 'systemctl start other');
  expect(starters()).toEqual(['install', 'install', 'install']);
});
