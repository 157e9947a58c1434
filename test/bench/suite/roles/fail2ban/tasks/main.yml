- name: Install fail2ban
  ansible.builtin.apt:
    name: [fail2ban, python3-systemd]
    state: latest
    install_recommends: false
    update_cache: true
    cache_valid_time: 86400

- name: Write the jails
  ansible.builtin.template: { src: jail.local.j2, dest: /etc/fail2ban/jail.local, owner: root, group: root, mode: "0644" }
  notify: Restart fail2ban

- name: Install the filters
  ansible.builtin.copy: { src: "{{ item }}", dest: /etc/fail2ban/filter.d/, mode: "0644" }
  with_items: "{{ fail2ban_filters }}"
  notify: Restart fail2ban

- name: Start fail2ban
  ansible.builtin.service: { name: fail2ban, state: started, enabled: true }
