/** Roles pass `''` for a setting that they leave open. For the named arguments, Ansible takes it to mean "not given". */
export function withoutEmpty<Args extends object>(args: Args, names: readonly (keyof Args)[]): Args {
  return { ...args, ...Object.fromEntries(names.filter((name) => args[name] === '').map((name) => [name, undefined])) };
}
