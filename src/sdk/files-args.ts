import { arg } from './args/arg.ts';

/** The arguments of every module that leaves a file behind. Spread them into `args`, and pass the result to `planFile`. */
export const fileArgs = {
  owner: arg.string({ doc: 'The user who should own it, by name or number.' }),
  group: arg.string({ doc: 'The group that should own it, by name or number.' }),
  mode: arg.mode({
    doc: 'Its permissions, such as "0644" or "u=rw,g=r,o=". Otherwise they are kept, or set by the umask.',
  }),
  seuser: arg.string({ doc: 'The user of its SELinux context.' }),
  serole: arg.string({ doc: 'The role of its SELinux context.' }),
  setype: arg.string({ doc: 'The type of its SELinux context.' }),
  selevel: arg.string({ doc: 'The level of its SELinux context.' }),
  attributes: arg.string({ aliases: ['attr'], doc: 'Its attributes as chattr takes them, such as "+i".' }),
  unsafe_writes: arg.bool({ default: false, doc: 'Overwrite in place if it cannot be replaced in one step.' }),
};
