// A container registry on the controller, whose images are made of this machine's programs when they are first asked for.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { outputOf, runProgram } from '../../support/process.ts';
import { serve } from '../../support/serve.ts';
import { CONTROLLER_ADDRESS, scratchProject } from '../support/lab.ts';

export interface Image {
  /** The file or folder on this machine for each path in the image. */
  files?: Record<string, string>;
  /** The same for programs, which bring their libraries. */
  programs?: Record<string, string>;
  entrypoint?: string[];
}

const LOADER = '/lib64/ld-linux-x86-64.so.2';

async function librariesOf(program: string): Promise<string[]> {
  const { stdout } = await runProgram(['ldd', program]);
  return [LOADER, ...Array.from(stdout.matchAll(/=> (\/\S+)/g), ([, library]) => library!)];
}

/** Gives the registry's URL. `imageOf` is told of each name that is pulled, such as `own/etcd:3.4.16`. */
export async function serveImages(imageOf: (name: string) => Image): Promise<string> {
  const { dir } = scratchProject();
  const manifests = new Map<string, ReturnType<typeof build>>();

  async function store(type: string, file: string) {
    const hash = createHash('sha256');
    await pipeline(fs.createReadStream(file), hash);
    const digest = `sha256:${hash.digest('hex')}`;
    const { size } = fs.statSync(file);
    fs.renameSync(file, path.join(dir, digest));
    return { mediaType: `application/vnd.oci.image.${type}+json`.replace('tar+json', 'tar'), digest, size };
  }

  async function build({ files = {}, programs = {}, entrypoint }: Image) {
    const root = fs.mkdtempSync(path.join(dir, 'root'));
    const libraries = (await Promise.all(Object.values(programs).map(librariesOf))).flat();
    const sources = { ...files, ...programs, ...Object.fromEntries(libraries.map((file) => [file, file])) };
    for (const [name, source] of Object.entries(sources)) {
      fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
      fs.symlinkSync(source, path.join(root, name));
    }
    fs.chmodSync(root, 0o755);
    await outputOf(['tar', '--dereference', '-cf', `${root}.tar`, '-C', root, '.']);
    const layer = await store('layer.v1.tar', `${root}.tar`);
    const storeJson = (type: string, value: object) => {
      fs.writeFileSync(`${root}.json`, JSON.stringify(value));
      return store(type, `${root}.json`);
    };
    const config = await storeJson('config.v1', {
      os: 'linux',
      architecture: 'amd64',
      config: { Entrypoint: entrypoint, Env: ['PATH=/bin'] },
      rootfs: { type: 'layers', diff_ids: [layer.digest] },
    });
    return storeJson('manifest.v1', { schemaVersion: 2, config, layers: [layer] });
  }

  async function digestOf(name: string): Promise<string> {
    const image = imageOf(name);
    const key = JSON.stringify(image);
    if (!manifests.has(key)) manifests.set(key, build(image));
    return (await manifests.get(key)!).digest;
  }

  return serve(async (request, response) => {
    const [, name, reference = ''] = /^\/v2\/(.*)\/(?:manifests|blobs)\/([^?]*)/.exec(request.url!) ?? [];
    const digest = reference.startsWith('sha256:') ? reference : await digestOf(`${name}:${reference}`);
    const file = path.join(dir, digest);
    response.writeHead(200, {
      'content-type': 'application/vnd.oci.image.manifest.v1+json',
      'content-length': fs.statSync(file).size,
      'docker-content-digest': digest,
    });
    fs.createReadStream(file).pipe(response);
  }, CONTROLLER_ADDRESS);
}

/** containerd's settings, by path, for pulling these registries' images from `url`. */
export function mirrorFiles(url: string, ...registries: string[]): Record<string, string> {
  const settings = `server = "${url}"\n[host."${url}"]\n`;
  return Object.fromEntries(registries.map((name) => [`/etc/containerd/certs.d/${name}/hosts.toml`, settings]));
}
