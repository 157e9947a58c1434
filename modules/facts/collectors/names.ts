import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';
import { linesOf, wordsOf } from '../text.ts';

// The host's name leads to an address, and that address to all its names. Where /etc/hosts gives the name
// just one address, the answer is the first line with that address, and no program need be started.
const lookUpOwnName = sh`
  if read -r _name </proc/sys/kernel/hostname; then
    _address= _count=0 _rows=0
    while read -r _first _rest && [ $((_rows += 1)) -le 200 ]; do
      case $_first in '#'*) continue ;; esac
      set -f
      for _word in \${_rest%%#*}; do [ "$_word" = "$_name" ] && _address=$_first _count=$((_count + 1)) && break; done
      set +f
    done </etc/hosts
    if [ "$_count" = 1 ] && [ "$_rows" -le 200 ] && [ -z "$_first" ]; then
      while read -r _first _rest; do
        [ "$_first" = "$_address" ] && printf '%s\n' "$_first \${_rest%%#*}" && break
      done </etc/hosts
    elif has getent; then
      _address=$(getent ahosts "$_name") && getent hosts "\${_address%% *}"
    else
      printf '%s\n' "- $(hostname -f)"
    fi
  else
    printf '%s\n' "- $(hostname -f)"
  fi`;

export const fqdn: Collector = {
  probe: () => ({ scripts: { ownNames: lookUpOwnName } }),
  facts(probed, _request, { nodename }) {
    const names = wordsOf(linesOf(probed.output('ownNames'))[0]).slice(1);
    const name = names.find((one) => one.includes('.')) ?? names[0] ?? (nodename as string);
    return { fqdn: name, domain: name.split('.').slice(1).join('.') };
  },
};

interface Resolver {
  nameservers?: string[];
  domain?: string;
  search?: string[];
  sortlist?: string[];
  options?: Record<string, string | true>;
}

export const dns: Collector = {
  probe: () => ({ files: ['/etc/resolv.conf'] }),
  facts(probed) {
    const resolver: Resolver = {};
    for (const [keyword, ...values] of linesOf(probed.file('/etc/resolv.conf')).map(wordsOf)) {
      if (keyword === 'nameserver') (resolver.nameservers ??= []).push(...values);
      if (keyword === 'domain') resolver.domain = values[0];
      if (keyword === 'search' || keyword === 'sortlist') resolver[keyword] = values;
      if (keyword === 'options') {
        const options = values.map((option) => option.split(':'));
        resolver.options = Object.fromEntries(options.map(([name, value]) => [name, value ?? true]));
      }
    }
    return { dns: resolver };
  },
};
