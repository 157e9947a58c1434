import type { Layer } from '../../inventory/layer.ts';
import type { Lookup, Plugin, PluginKind, TemplateEnvironment } from '../../template/plugins.ts';
import { DictView, type Value } from '../../values/value.ts';

/** Hears of what a step's templates ask for, before they get it. */
export interface Observer {
  variable(name: string): void;
  plugin(kind: PluginKind, name: string): void;
  file?(path: string): void;
  /** Hears what a lookup has given. */
  answer?(name: string, terms: readonly Value[], results: Value[]): void;
}

/** Defines nothing. On top of a scope, it is asked first for every name. */
export function observingLayer(observer: Observer): Layer {
  function read(name: string): undefined {
    observer.variable(name);
  }
  return { origin: 'runner itself', values: new DictView(() => [], read) };
}

export function observedTemplates(templates: TemplateEnvironment, observer: Observer): TemplateEnvironment {
  const { plugins, files } = templates;
  function seen(path: string): string {
    observer.file?.(path);
    return path;
  }
  return {
    ...templates,
    plugins: {
      names: (kind) => plugins.names(kind),
      explain: (kind, name) => plugins.explain?.(kind, name),
      find(kind, name) {
        observer.plugin(kind, name);
        const plugin = plugins.find(kind, name);
        if (!plugin || kind !== 'lookup' || !observer.answer) return plugin;
        const overheard: Lookup = (terms, options, context) => {
          const results = (plugin as Lookup)(terms, options, context);
          observer.answer!(name, terms, results);
          return results;
        };
        return Object.assign(overheard, plugin) as Plugin<typeof kind>;
      },
    },
    files: {
      bytes: (path, limit) => files.bytes(seen(path), limit),
      source: (path) => files.source(seen(path)),
      data: (path) => files.data(seen(path)),
    },
  };
}
