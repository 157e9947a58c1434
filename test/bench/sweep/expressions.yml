# An expression for each filter and lookup, over the variables of ../sweep.ts. A list is of costly ones, which are not repeated.
filter:
  zip: numbers | zip(words) | list
  zip_longest: numbers | zip_longest(few) | list
  product: words | product(few) | list
  permutations: few | permutations | list
  combinations: numbers[:30] | combinations(2) | list
  comment: text | comment
  items: table | items | list
  attr: (word | attr('upper'))()
  extract: words | map('extract', table) | list
  dict2items: table | dict2items
  items2dict: records | items2dict(key_name='name', value_name='port')
  rekey_on_member: records | rekey_on_member('name')
  subelements: records | subelements('tags')
  community.general.dict: pairs | community.general.dict
  community.general.dict_kv: words | map('community.general.dict_kv', 'name') | list
  community.general.groupby_as_dict: records | community.general.groupby_as_dict('name')
  community.general.keep_keys: records | community.general.keep_keys(target=['name'])
  community.general.remove_keys: records | community.general.remove_keys(target=['name'])
  community.general.replace_keys: records | community.general.replace_keys(target=[{'before':'name','after':'label'}])
  b64encode: text | b64encode
  b64decode: base64 | b64decode
  urlencode: text | urlencode
  urldecode: text | urldecode
  urlsplit: url | urlsplit('hostname')
  ansible.utils.fact_diff: text | ansible.utils.fact_diff(text ~ 'more') | length > 0
  to_json: records | to_json
  to_nice_json: records | to_nice_json
  from_json: json | from_json
  tojson: records | tojson
  to_yaml: records | to_yaml
  to_nice_yaml: records | to_nice_yaml
  from_yaml: yaml | from_yaml
  from_yaml_all: yaml | from_yaml_all | list
  community.general.from_csv: csv | community.general.from_csv
  community.general.from_ini: ini | community.general.from_ini
  community.general.to_ini: dict(main=table) | community.general.to_ini
  md5: text | md5
  sha1: text | sha1
  checksum: text | checksum
  hash: text | hash('sha256')
  to_uuid: text | to_uuid
  community.general.crc32: text | community.general.crc32
  escape: html | escape
  e: html | e
  forceescape: html | forceescape
  safe: html | safe
  striptags: html | striptags
  xmlattr: table | xmlattr
  community.general.json_query: records | community.general.json_query('[?port > `8050`].name')
  length: words | length
  count: words | count
  list: text | list
  first: words | first
  last: words | last
  reverse: words | reverse | list
  join: words | join(',')
  sum: numbers | sum
  flatten: pairs | flatten
  batch: words | batch(7) | list
  slice: words | slice(7) | list
  community.general.accumulate: numbers | community.general.accumulate | list
  default: missing | default(words)
  d: missing | d(words)
  bool: flags | map('bool') | list
  type_debug: words | map('type_debug') | list
  ternary: numbers | map('ternary', 'a', 'b') | list
  mandatory: words | mandatory
  combine: table | combine(table, recursive=true)
  community.general.lists_mergeby: "[records, records] | community.general.lists_mergeby('name')"
  ansible.utils.ipaddr: networks | ansible.utils.ipaddr('address')
  ansible.utils.ipv4: networks | ansible.utils.ipv4
  ansible.utils.ipv6: networks | ansible.utils.ipv6
  ansible.utils.ipwrap: networks | ansible.utils.ipwrap
  ansible.utils.hwaddr: mac | ansible.utils.hwaddr('cisco')
  ansible.utils.macaddr: mac | ansible.utils.macaddr('linux')
  ansible.utils.ip4_hex: address | ansible.utils.ip4_hex
  ansible.utils.slaac: network6 | ansible.utils.slaac(mac)
  ansible.utils.ipsubnet: network | ansible.utils.ipsubnet(24, 5)
  ansible.utils.next_nth_usable: networks[1] | ansible.utils.next_nth_usable(2)
  ansible.utils.previous_nth_usable: networks[9] | ansible.utils.previous_nth_usable(2)
  ansible.utils.network_in_network: network | ansible.utils.network_in_network(address)
  ansible.utils.network_in_usable: network | ansible.utils.network_in_usable(address)
  ansible.utils.reduce_on_network: addresses | ansible.utils.reduce_on_network(network)
  ansible.utils.nthhost: network | ansible.utils.nthhost(300)
  ansible.utils.ipmath: address | ansible.utils.ipmath(300)
  ansible.utils.cidr_merge: addresses | ansible.utils.cidr_merge
  int: digits | map('int') | list
  float: digits | map('float') | list
  abs: numbers | map('abs') | list
  round: fractions | map('round', 1) | list
  log: fractions | map('log') | map('int') | list
  pow: numbers | map('pow', 2) | list
  root: numbers | map('root') | list
  basename: paths | map('basename') | list
  dirname: paths | map('dirname') | list
  normpath: paths | map('normpath') | list
  expanduser: paths | map('expanduser') | list
  expandvars: paths | map('expandvars') | list
  splitext: paths | map('splitext') | list
  realpath: paths | map('realpath') | list
  fileglob: (playbook_dir ~ '/tree/*') | fileglob | length
  commonpath: paths | commonpath
  path_join: words | path_join
  relpath: paths | map('relpath', '/srv') | list
  win_basename: paths | map('win_basename') | list
  win_dirname: paths | map('win_dirname') | list
  win_splitdrive: paths | map('win_splitdrive') | list
  pprint: records | pprint
  random: words | random(seed=word)
  shuffle: words | shuffle(seed=word)
  community.general.random_mac: prefix | community.general.random_mac(seed=word)
  regex_replace: text | regex_replace('w(or)d', '<&>')
  regex_findall: text | regex_findall('[0-9]+')
  regex_search: text | regex_search('word19[0-9]')
  regex_escape: text | regex_escape
  select: numbers | select('odd') | list
  reject: words | reject('match', 'word1') | list
  selectattr: records | selectattr('port', 'gt', 8050) | list
  rejectattr: records | rejectattr('name', 'in', few) | list
  map: records | map(attribute='name') | list
  union: words | union(few) | sort
  intersect: words | intersect(words) | sort
  difference: words | difference(few) | sort
  symmetric_difference: words | symmetric_difference(few) | sort
  unique: records | unique | list
  community.general.lists_union: words | community.general.lists_union(few)
  community.general.lists_intersect: words | community.general.lists_intersect(words)
  community.general.lists_difference: words | community.general.lists_difference(few)
  community.general.lists_symmetric_difference: words | community.general.lists_symmetric_difference(few)
  community.general.counter: words | community.general.counter
  filesizeformat: numbers | map('filesizeformat') | list
  human_readable: numbers | map('human_readable') | list
  human_to_bytes: digits | map('human_to_bytes') | list
  min: words | min
  max: words | max
  sort: records | sort(attribute='name')
  dictsort: table | dictsort
  groupby: records | groupby('port') | map('first') | list
  community.general.version_sort: addresses | community.general.version_sort
  string: records | string
  lower: text | lower
  upper: text | upper
  capitalize: text | capitalize
  title: text | title
  quote: text | quote
  wordcount: text | wordcount
  trim: text | trim
  center: text | center(9000)
  replace: text | replace('word', 'term')
  split: text | split
  format: pattern | format(word, 3)
  indent: text | indent(4)
  truncate: text | truncate(500)
  wordwrap: text | wordwrap(20)
  community.general.unicode_normalize: text | community.general.unicode_normalize('NFD')
  to_datetime: (date | to_datetime).year
  strftime: date_format | strftime(86400, utc=true)
  community.general.to_time_unit: duration | community.general.to_time_unit('h')
  community.general.to_milliseconds: duration | community.general.to_milliseconds
  community.general.to_seconds: duration | community.general.to_seconds
  community.general.to_minutes: duration | community.general.to_minutes
  community.general.to_hours: duration | community.general.to_hours
  community.general.to_days: duration | community.general.to_days
  community.general.to_weeks: duration | community.general.to_weeks
  community.general.to_months: duration | community.general.to_months
  community.general.to_years: duration | community.general.to_years
  urlize: text | urlize
  password_hash:
    - word | password_hash('sha512', 'salt')
    - word | password_hash('sha256', 'salt')
    - word | password_hash('sha512', 'salt', rounds=5000)
    - word | password_hash('md5', 'salt')
    - word | password_hash('bcrypt', 'abcdefghijklmnopqrstuu')
  vault:
    - text | vault('secret', salt='salt') | length
  unvault:
    - text | vault('secret', salt='salt') | unvault('secret') | length
lookup:
  community.general.filetree: query('community.general.filetree', 'tree') | length
  first_found: lookup('first_found', ['none.yml', 'data.yml']) | basename
  fileglob: query('fileglob', 'tree/*') | length
  file: lookup('file', 'data.yml')
  unvault: lookup('unvault', 'data.yml')
  community.general.binary_file: lookup('community.general.binary_file', 'data.yml')
  list: query('list', *words)
  items: query('items', pairs)
  indexed_items: query('indexed_items', words)
  nested: query('nested', words, few)
  together: query('together', words, numbers)
  random_choice: query('random_choice', *words) | length
  # Ansible's takes the key out of the dicts that it is given.
  subelements: query('subelements', json | from_json, 'tags')
  dict: query('dict', table)
  community.general.cartesian: query('community.general.cartesian', words, few)
  community.general.flattened: query('community.general.flattened', pairs)
  password: lookup('password', playbook_dir ~ '/password') | length
  community.general.random_string: lookup('community.general.random_string', length=32) | length
  sequence: query('sequence', 'start=1 end=200')
  csvfile: lookup('csvfile', 'word150 file=data.csv delimiter=,')
  ini: lookup('ini', 'word150', section='main', file='data.ini')
  vars: lookup('vars', 'records')
  env: lookup('env', 'TZ')
  varnames: query('varnames', '^word') | sort
  inventory_hostnames: query('inventory_hostnames', 'web*')
  config: lookup('config', 'DEFAULT_TIMEOUT')
  template: lookup('template', 'page.j2')
  pipe: lookup('pipe', 'echo one')
  lines: query('lines', 'seq 200')
  url: lookup('url', server, split_lines=false)
