// Which Galaxy servers to ask, and how to log in to each.
import { join } from 'node:path';
import { findOption, type Ini } from '../../config/ini.ts';
import type { Environment } from '../../config/kinds.ts';
import { readSettingsFile, type Settings } from '../../config/settings.ts';
import { UsageError } from '../../errors/error.ts';
import { expandHome, isFile } from '../../files/search.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { unquote } from '../../values/key-value.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import { readYaml, textOf } from '../fields.ts';
import type { Access, Http } from '../http.ts';
import { basicAuthorization, loginIn, webUrl } from '../urls.ts';
import { GalaxyServer } from './api.ts';
import { JsonReply } from './reply.ts';

export interface ServerFlags {
  readonly server?: string | undefined;
  readonly token?: string | undefined;
  readonly ignoreCerts?: boolean | undefined;
}

/** Reads the keys of one section of ansible.cfg, or the variables that stand for them. */
type Section = (key: string) => string | undefined;

export class Servers {
  /** Access without a login, for archives that are named by their URL. */
  readonly anonymous: Access;
  private readonly ini: Ini;
  private readonly galaxy: Section;
  private readonly known = new Map<string, GalaxyServer>();

  constructor(
    private readonly settings: Settings,
    private readonly env: Environment,
    private readonly flags: ServerFlags,
    private readonly http: Http,
  ) {
    this.ini = readSettingsFile(settings.file);
    this.galaxy = this.section('galaxy');
    const ignoresCertificates =
      flags.ignoreCerts ?? parseBoolean(env.ANSIBLE_GALAXY_IGNORE ?? this.galaxy('ignore_certs') ?? '');
    this.anonymous = {
      verifiesCertificates: !ignoresCertificates,
      timeoutSeconds: seconds(this.galaxy('server_timeout')) ?? 60,
    };
  }

  /** Whether the settings ask for collections' signatures to be verified. */
  get wantsSignatures(): boolean {
    const isDisabled = parseBoolean(this.galaxy('disable_gpg_verify') ?? '') ?? false;
    return Boolean(this.galaxy('gpg_keyring')) && !isDisabled;
  }

  /** The servers to ask, in order. `only` is a requirement's own choice, by name or URL. */
  list(only = this.flags.server): GalaxyServer[] {
    const names = (this.galaxy('server_list') ?? '')
      .split(',')
      .map((name) => name.trim())
      .filter(Boolean);
    if (only === undefined && names.length > 0) return names.map((name) => this.named(name));
    const wanted = only ?? this.settings.get('GALAXY_SERVER');
    const bare = (url = ''): string => url.replace(/\/+$/, '');
    const name = names.find(
      (one) => one === wanted || bare(this.section(`galaxy_server.${one}`)('url')) === bare(wanted),
    );
    return [name === undefined ? this.unnamed(wanted) : this.named(name)];
  }

  private named(name: string): GalaxyServer {
    const section = this.section(`galaxy_server.${name}`);
    const url = section('url');
    if (url) return this.server(name, url, section, name === this.flags.server ? this.flags.token : undefined);
    throw new UsageError('bad-setting', `the Galaxy server "${name}" has no url`, {
      hint: `Set it under [galaxy_server.${name}] in ansible.cfg.`,
    });
  }

  private unnamed(url: string): GalaxyServer {
    // A server that only a requirements file names is not trusted with the user's token.
    const isUsers = url === (this.flags.server ?? this.settings.get('GALAXY_SERVER'));
    return this.server(url, url, () => undefined, isUsers ? (this.flags.token ?? this.savedToken()) : undefined);
  }

  private server(key: string, address: string, section: Section, token = section('token')): GalaxyServer {
    return remember(this.known, key, () => {
      const url = webUrl(address.replace(/\/*$/, '/'));
      const verifies = parseBoolean(section('validate_certs') ?? '') ?? this.anonymous.verifiesCertificates;
      const access: Access = {
        verifiesCertificates: verifies && !this.flags.ignoreCerts,
        timeoutSeconds: seconds(section('timeout')) ?? this.anonymous.timeoutSeconds,
      };
      const login = this.login(section, token, access);
      const authorization = async ({ origin }: URL): Promise<string | undefined> =>
        origin === url.origin ? (loginIn(url) ?? login()) : undefined;
      return new GalaxyServer(url, { ...access, authorization }, this.http);
    });
  }

  private login(section: Section, token: string | undefined, access: Access): () => Promise<string | undefined> {
    const [user, authUrl, secret] = [section('username'), section('auth_url'), section('client_secret')];
    if (user) return async () => basicAuthorization(user, section('password') ?? '');
    if (!authUrl) return async () => token && `Token ${token}`;
    // Automation Hub: a single sign-on server trades the lasting token for one that soon expires.
    const form = new URLSearchParams({
      client_id: section('client_id') ?? 'cloud-services',
      ...(secret
        ? { grant_type: 'client_credentials', client_secret: secret, scope: 'api.console' }
        : { grant_type: 'refresh_token', refresh_token: token ?? '' }),
    });
    let granted = { header: '', until: 0 };
    return async () => {
      if (Date.now() < granted.until) return granted.header;
      const url = webUrl(authUrl);
      const reply = new JsonReply(await this.http.json(url, access, form), url);
      const halfLife = Number(reply.at('expires_in').optionalText() ?? 60) / 2;
      const type = reply.at('token_type').optionalText() || 'Bearer';
      granted = { header: `${type} ${reply.at('access_token').text()}`, until: Date.now() + halfLife * 1000 };
      return granted.header;
    };
  }

  private savedToken(): string | undefined {
    const path = expandHome(this.galaxy('token_path') ?? join(this.settings.get('ANSIBLE_HOME'), 'galaxy_token'));
    const saved = isFile(path) ? readYaml(path) : null;
    return saved instanceof Dict ? textOf(saved, 'token') : undefined;
  }

  private section(name: string): Section {
    return (key) => {
      const written = findOption(this.ini, name, key)?.value;
      return this.env[`ANSIBLE_${name.replace('.', '_')}_${key}`.toUpperCase()] ?? (written && unquote(written));
    };
  }
}

function seconds(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  throw new UsageError('bad-setting', `the Galaxy timeout "${text}" is not a whole number of seconds`);
}
