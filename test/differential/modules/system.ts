import { lines, write, type Family, type Generator } from '../case.ts';

const cron: Generator = (random, { id, dir }) => {
  const inFile = random.chance(0.5);
  const by = inFile ? 'root ' : '';
  const pool = [
    `#Ansible: one\n0 1 * * * ${by}true`,
    `#Ansible: two\n#@daily ${by}true`,
    'one="1"',
    'B=2',
    `1 1 1 1 * ${by}true`,
  ];
  const held = write('t', lines(random.several(pool, 4)));
  const install = inFile ? ':' : `crontab -u ${id} t`;
  const job = random.pick([
    random.some({ minute: ['0', '*/5', 7], hour: ['1', '1,2'], weekday: ['1-5'], disabled: [true] }, 0.4),
    { minute: '0', hour: '1' },
    { special_time: random.pick(['daily', 'yearly']), ...random.some({ disabled: [true], hour: ['1'] }) },
    { env: true, ...random.some({ insertafter: ['B'], insertbefore: ['nosuch', 'B'] }) },
  ]);
  return {
    setup: `${inFile ? ':' : `useradd -M -N ${id}`}; ${random.chance(0.2) ? ':' : `${held}; ${install}`}`,
    observe: `crontab -l -u ${id}`,
    args: {
      name: random.pick(['one', 'two', 'new']),
      ...(inFile ? { cron_file: `${dir}/t`, ...random.some({ user: ['root'] }, 0.9) } : { user: id }),
      ...random.some({ job: ['true', 'true', 'echo "a b" é', '1', 'true\n'] }, 0.93),
      ...job,
      ...random.some({ state: ['absent'] }),
    },
  };
};

const unit =
  (more: Record<string, readonly unknown[]>): Generator =>
  (random, { id }) => {
    const install = random.chance(0.85) ? '[Install]\nWantedBy=multi-user.target\n' : '';
    const program = random.chance(0.9) ? 'true' : 'false';
    const text = `[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/${program}\nExecReload=/bin/true\n${install}`;
    const steps = random.several(['start', 'start', 'enable --no-reload', 'mask --no-reload'], 2);
    const made = [write(`/lib/systemd/system/${id}.service`, text), ...steps.map((step) => `systemctl ${step} ${id}`)];
    return {
      setup: random.chance(0.08) ? ':' : made.join('; '),
      observe: `systemctl is-active ${id}; systemctl is-enabled ${id}`,
      args: {
        name: random.pick([id, `${id}.service`]),
        ...random.some({ state: ['started', 'stopped', 'restarted', 'reloaded'] }, 0.7),
        ...random.some({ enabled: [true, false] }, 0.5),
        ...random.some(more),
      },
    };
  };

const alternatives: Generator = (random, { id, dir }) => {
  const install = (name: string, priority: number): string =>
    `update-alternatives --install ${dir}/link ${id} ${dir}/${name} ${priority}`;
  const steps = random.several([install('a', 50), install('b', 70), `update-alternatives --set ${id} ${dir}/a`], 3);
  return {
    setup: ['touch a b c', ...steps].join('; '),
    observe: `update-alternatives --query ${id}`,
    args: {
      name: id,
      path: `${dir}/${random.pick(['a', 'a', 'b', 'b', 'nosuch'])}`,
      ...random.some({ link: [`${dir}/link`], state: ['present', 'selected', 'auto', 'absent'] }, 0.7),
      ...random.some({ priority: [50, 90], subcommands: [[{ name: `${id}c`, link: `${dir}/sub`, path: `${dir}/c` }]] }),
    },
  };
};

/** Each case has a chain of its own, which nothing jumps to. */
const iptables: Generator = (random, { id }) => ({
  setup: `iptables -N ${id}; ${random.pick([':', `iptables -A ${id} -j ACCEPT`, `iptables -A ${id} -p tcp --dport 22 -j ACCEPT`])}`,
  observe: `iptables -S ${id}`,
  args: {
    chain: id,
    jump: random.pick(['ACCEPT', 'ACCEPT', 'DROP']),
    ...random.pick([
      {},
      { protocol: 'tcp', destination_port: '22' },
      { protocol: 'udp', destination_ports: ['1', '5:7'] },
    ]),
    ...random.some({ state: ['absent'], action: ['insert'] }),
    ...random.some(
      { source: ['127.0.0.0/8', '!127.0.0.2'], comment: ['a b'], ctstate: [['NEW']], in_interface: ['lo'] },
      0.12,
    ),
  },
});

export const SYSTEM: Family = {
  modules: { cron, alternatives, iptables },
  packages: ['cron', 'iptables'],
  before: 'systemctl stop cron',
};

export const SERVICES: Family = {
  modules: { systemd_service: unit({ masked: [true, false], force: [true] }), service: unit({}) },
  after: 'systemctl daemon-reload',
};
