- name: Add the vendor's repository
  apt_repository:
    repo: "deb file:/srv/nginx {{ ansible_facts.distribution_release }} nginx"
  when: nginx_vendor_repository | bool

- name: Refresh the package lists
  apt: { update_cache: true, cache_valid_time: 86400 }
  changed_when: false

- name: Install nginx
  apt: { name: "{{ nginx_packages }}", state: present }
