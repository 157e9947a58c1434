import { defineOperation, httpRequest, type HttpRequest, type HttpResponse } from 'playbook-runner';

export interface Download {
  /** Its `folder` is a temporary one. */
  readonly request: HttpRequest;
  /** The file, or the folder, that it is meant for. */
  readonly dest: string;
}

/** It fills only the temporary folder. Once the content is checked, a `file.write` installs it and has the diff. */
export const download = defineOperation<Download, HttpResponse>({
  name: 'download',
  resources: ({ dest }) => [`file:${dest}`],
  diff: () => [],
  inverse: () => [],
  apply: ({ request }, host) => httpRequest(host, request),
});
