- name: Load the variables of this system
  include_vars: "{{ ansible_os_family }}.yml"

- name: Build from source
  command: make -C /usr/local/src/redis install
  when: redis_from_source

- name: Install with dnf
  dnf: name={{ redis_package }} enablerepo=epel
  when: ansible_os_family == 'RedHat'

- name: Install with apt
  apt: name={{ redis_package }} update_cache=yes cache_valid_time=86400
  when: ansible_os_family == 'Debian'

- name: Create the data folder
  file: path=/var/lib/redis state=directory owner=redis group=redis mode=0750

- name: Write redis.conf
  template: src=redis.conf.j2 dest={{ redis_config }} owner=redis group=redis mode=0640
  notify: Restart Redis

- name: Install Sentinel
  package: name=redis-sentinel
  when: redis_sentinel

- name: Start Redis
  service: name={{ redis_service }} state=started enabled=yes
