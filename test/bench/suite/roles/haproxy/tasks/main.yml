- name: Check the services
  assert:
    that:
      - item.value.port is number
      - item.value.servers | length > 0
    quiet: true
  loop: "{{ haproxy_services | dict2items }}"
  loop_control: { label: "{{ item.key }}" }

- name: Install from backports
  apt: { name: haproxy, default_release: "{{ ansible_distribution_release }}-backports" }
  when: haproxy_backports

- name: Install HAProxy
  apt: { name: haproxy, update_cache: true, cache_valid_time: 86400 }
  when: ansible_pkg_mgr == 'apt'

- name: Install HAProxy with dnf
  dnf: { name: haproxy }
  when: ansible_pkg_mgr == 'dnf'

- name: Ask for its version
  shell: haproxy -v | awk 'NR == 1 { print $3 }'
  register: haproxy_release
  changed_when: false

- name: Note the version
  set_fact:
    haproxy_version: "{{ haproxy_release.stdout.split('.')[:2] | join('.') }}"

- name: Allow binding to any address
  ansible.posix.sysctl: { name: net.ipv4.ip_nonlocal_bind, value: "1", reload: false }
  when: haproxy_bind_anywhere

- name: Create the folders
  file: { path: "{{ item }}", state: directory, owner: root, group: root, mode: "0755" }
  loop: [/etc/haproxy/pages, /etc/haproxy/lists, /etc/systemd/system/haproxy.service.d]

- name: Install the certificates
  copy: { content: "{{ item.pem }}", dest: "/etc/haproxy/{{ item.name }}.pem", mode: "0600" }
  loop: "{{ haproxy_certificates }}"
  no_log: true

- name: Write the error pages
  template: { src: error.http.j2, dest: "/etc/haproxy/pages/{{ item.key }}.http", mode: "0644" }
  loop: "{{ haproxy_error_pages | dict2items }}"
  notify: Restart HAProxy

- name: List the blocked networks
  copy: { content: "{{ haproxy_blocked_networks | join('\n') }}\n", dest: /etc/haproxy/lists/blocked, mode: "0644" }
  notify: Restart HAProxy

- name: Raise the limit on open files
  community.general.ini_file:
    path: /etc/systemd/system/haproxy.service.d/limits.conf
    section: Service
    option: LimitNOFILE
    value: "{{ haproxy_open_files }}"
    mode: "0644"
  notify: Restart HAProxy

- name: Write haproxy.cfg
  template: { src: haproxy.cfg.j2, dest: /etc/haproxy/haproxy.cfg, mode: "0644", validate: haproxy -c -q -f %s }
  notify: Restart HAProxy

- name: Apply the changes
  meta: flush_handlers

- name: Start HAProxy
  systemd: { name: haproxy, state: started, enabled: true }

- name: Wait for the first service
  wait_for: { port: "{{ haproxy_services.values() | map(attribute='port') | min }}", timeout: 30 }
