import { arg, Data, defineModule, fail, inspectFile, planFile } from 'playbook-runner';

export default defineModule({
  name: 'json_setting',
  summary: 'Set one top-level key in a JSON file.',
  args: {
    path: arg.path({ required: true, doc: 'The file. It is created if it is missing.' }),
    key: arg.string({ required: true, doc: 'The key to set.' }),
    value: arg.data({ required: true, doc: 'The value it should have.' }),
  },
  read: ({ path }, host) => inspectFile(host, path, { content: true, follow: true }),
  plan({ path, key, value }, file) {
    const entries = Data.fromJson(file.content?.toString() ?? '{}').entries() ?? fail(`${path} is not a JSON object`);
    const settings = new Map(entries);
    if (settings.get(key)?.toJson() === value.toJson()) return { changes: [] };
    return { changes: planFile(file, { content: `${Data.of(settings.set(key, value)).toJson({ indent: '  ' })}\n` }) };
  },
});
