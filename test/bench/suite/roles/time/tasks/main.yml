- name: Load the variables of this system
  include_vars: "{{ ansible_os_family }}.yml"

- name: Refresh the package lists
  apt: { update_cache: true, cache_valid_time: 86400 }
  changed_when: false
  when: ansible_os_family == 'Debian'

- name: Install the zones and locales
  package: { name: [tzdata, locales] }

- name: Install the time service
  package: { name: "{{ time_packages[time_provider] }}" }

- name: Find the time services in use
  time_services: { known: "{{ time_packages.values() | list }}" }

- name: Turn the others off
  service: { name: "{{ item }}", state: stopped, enabled: false }
  loop: "{{ ansible_facts.time_services | reject('eq', time_packages[time_provider]) | list }}"

- name: Set the zone
  community.general.timezone: { name: "{{ time_zone }}" }
  notify: Restart cron

- name: Generate the locales
  community.general.locale_gen: { name: "{{ item }}" }
  with_items: "{{ time_locales }}"

- name: Set the default locale
  lineinfile: { path: /etc/default/locale, regexp: ^LANG=, line: "LANG={{ time_locales | first }}", create: true, mode: "0644" }

- name: Name the servers for chrony
  lineinfile: { path: /etc/chrony/chrony.conf, line: "server {{ item }} iburst" }
  with_items: "{{ time_servers }}"
  when: time_provider == 'chrony'

- name: Name the servers for timesyncd
  template: { src: timesyncd.conf.j2, dest: /etc/systemd/timesyncd.conf, mode: "0644" }
  when: time_provider == 'timesyncd'

- name: Keep the hardware clock in UTC
  lineinfile: { path: /etc/sysconfig/clock, line: UTC=true }
  when: ansible_os_family == 'RedHat'

# Lab hosts share the machine's clock, so the service is enabled and never started.
- name: Enable the time service
  service: { name: "{{ time_packages[time_provider] }}", enabled: true }
