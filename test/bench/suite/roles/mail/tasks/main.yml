- name: Answer the installer's questions
  ansible.builtin.debconf:
    name: postfix
    question: "{{ item.question }}"
    vtype: "{{ item.type }}"
    value: "{{ item.value }}"
  loop: "{{ mail_answers }}"
  when: ansible_os_family == 'Debian'

- name: Remove other mail servers
  ansible.builtin.package: { name: [exim4-daemon-light, sendmail-bin], state: absent }

- name: Install Postfix
  ansible.builtin.apt: { name: postfix, install_recommends: false, update_cache: true, cache_valid_time: 86400 }
  when: ansible_os_family == 'Debian'

- name: Make Postfix the mail server
  community.general.alternatives: { name: mta, path: /usr/sbin/sendmail.postfix }
  when: ansible_os_family == 'RedHat'

- name: Write the mail name
  ansible.builtin.copy: { content: "{{ mail_name }}\n", dest: /etc/mailname, mode: "0644" }
  notify: Reload Postfix

- name: Write main.cf
  ansible.builtin.template: { src: main.cf.j2, dest: /etc/postfix/main.cf, owner: root, group: root, mode: "0644" }
  notify: Reload Postfix

- name: Log in to the relay
  when: mail_relay | length > 0
  block:
    - name: Install the SASL modules
      ansible.builtin.package: { name: libsasl2-modules }

    - name: Write the relay's password
      ansible.builtin.copy: { content: "{{ mail_relay }} {{ mail_relay_login }}\n", dest: /etc/postfix/relay_login, mode: "0600" }
      no_log: true

- name: Set the aliases
  ansible.builtin.lineinfile: { path: /etc/aliases, regexp: "^{{ item.key | regex_escape }}:", line: "{{ item.key }}: {{ item.value }}" }
  loop: "{{ mail_aliases | dict2items }}"
  notify: Index the aliases

- name: Write the maps
  ansible.builtin.template: { src: map.j2, dest: "/etc/postfix/{{ item.key }}", mode: "0644" }
  loop: "{{ mail_maps | dict2items }}"
  notify: Index the maps

- name: Start Postfix
  ansible.builtin.service: { name: postfix, state: started, enabled: true }
