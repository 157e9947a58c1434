import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';

export const user: Collector = {
  probe: ({ account }) => ({
    scripts: {
      passwd: sh`
        _line=
        on_linux && while IFS= read -r _line; do case $_line in ${account.user}:*) break ;; esac; done </etc/passwd
        if [ -n "$_line" ]; then printf '%s\n' "$_line"; else getent passwd ${account.user} || id -P; fi`,
    },
  }),
  facts(probed, { account }) {
    // A Mac has more fields in the middle.
    const fields = probed.output('passwd').trim().split(':');
    const [gecos = '', home = account.home, shell = ''] = fields.length >= 7 ? fields.slice(-3) : [];
    return {
      user_id: account.user,
      user_uid: account.uid,
      user_gid: Number(fields[3] ?? account.gid),
      user_gecos: gecos,
      user_dir: home,
      user_shell: shell,
      real_user_id: account.uid,
      effective_user_id: account.uid,
      real_group_id: account.gid,
      effective_group_id: account.gid,
    };
  },
};

export const environment: Collector = {
  // Asked anew, because the task's `environment` belongs in it.
  probe: () => ({ scripts: { env: sh`PATH=$_task_path command -p env -0` } }),
  facts(probed, { account }) {
    const entries = [...probed.output('env').matchAll(/([^=\0]+)=([^\0]*)\0/g)];
    if (entries.length === 0) return { env: account.env };
    const env = new Map<string, string | undefined>(entries.map(([, name = '', value]) => [name, value]));
    // The C locale is the query's own.
    if (env.get('LC_ALL') === 'C') env.set('LC_ALL', account.env.get('LC_ALL'));
    return { env };
  },
};
