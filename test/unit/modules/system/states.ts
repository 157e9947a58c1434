/** What `user` reads of the account `made-up`, on a host that has the group `sudo`. */
export function account(facts: object = {}) {
  return {
    user: {
      name: 'made-up',
      password: 'x',
      uid: 1500,
      gid: 1500,
      comment: '',
      home: '/home/made-up',
      shell: '/bin/sh',
    },
    hasHome: true,
    key: { exists: false, fingerprint: '', publicKey: null },
    scratch: '/tmp/scratch',
    groups: new Map([['sudo', { name: 'sudo', gid: 27, members: [] }]]),
    memberOf: [],
    busyBox: false,
    ...facts,
  };
}
