- name: Load the variables of this system
  include_vars: "{{ ansible_facts.os_family }}.yml"

- name: Choose the account
  set_fact:
    nginx_account: "{{ nginx_default_account }}"
  when: nginx_account is undefined

- name: Install with dnf
  include_tasks: install-dnf.yml
  when: ansible_facts.os_family == 'RedHat'

- name: Install with apk
  package: { name: nginx }
  when: ansible_facts.os_family == 'Alpine'

- name: Install with zypper
  community.general.zypper: { name: nginx }
  when: ansible_facts.os_family == 'Suse'

- name: Install with apt
  include_tasks: install-apt.yml
  when: ansible_facts.os_family == 'Debian'

- name: Set up the sites
  import_tasks: sites.yml

- name: Write nginx.conf
  template: { src: nginx.conf.j2, dest: /etc/nginx/nginx.conf, owner: root, group: root, mode: "0644" }
  notify: Reload nginx

- name: Let nginx reach its upstreams under SELinux
  ansible.posix.seboolean: { name: httpd_can_network_connect, state: true, persistent: true }
  when: ansible_facts.selinux.status | default('disabled') == 'enabled'

- name: Start nginx
  service: { name: nginx, state: started, enabled: true }
