// The way to modules and plugins that are not written in TypeScript. Nothing is started until one of them is used.
import type { Settings } from '../config/settings.ts';
import type { Warn } from '../errors/error.ts';
import { fail } from '../sdk/failure.ts';
import type { Module } from '../sdk/module.ts';
import type { Secrets } from '../values/secrets.ts';
import type { Keyring } from '../vault/keyring.ts';
import type { ModuleRunner } from './modules/runner.ts';
import { ForeignModules, type Provider } from './names/modules.ts';
import { Shelves } from './names/shelves.ts';

export interface BridgeOptions {
  readonly settings: Settings;
  readonly keyring: Keyring;
  readonly secrets: Secrets;
  readonly warn: Warn;
  readonly notice: (text: string, verbosity: number) => void;
}

export class Bridge {
  readonly modules: ForeignModules;
  private readonly shelves: Shelves;
  private runner: ModuleRunner | undefined;

  constructor(private readonly options: BridgeOptions) {
    this.shelves = new Shelves(options.settings);
    this.modules = new ForeignModules(
      this.shelves,
      (provider) => this.load(provider),
      () => {},
    );
  }

  private async load(provider: Provider): Promise<Module> {
    const [{ ModuleRunner }, { bridgedModule }] = await Promise.all([
      import('./modules/runner.ts'),
      import('./modules/module.ts'),
    ]);
    this.options.notice(`${provider.name} runs through the bridge: ${provider.found.path}`, 1);
    this.runner ??= new ModuleRunner(this.shelves);
    return bridgedModule(provider, this.runner, () => fail('action plugins are not supported'));
  }
}
