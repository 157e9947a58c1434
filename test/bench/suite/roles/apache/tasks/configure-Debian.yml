- name: Set the port
  ansible.builtin.lineinfile:
    path: "{{ apache_folder }}/ports.conf"
    regexp: "^Listen "
    line: Listen {{ apache_port }}
  notify: Restart Apache

- name: Say less about the server
  ansible.builtin.lineinfile:
    path: "{{ apache_folder }}/conf-available/security.conf"
    regexp: "^{{ item.key }} "
    line: "{{ item.key }} {{ item.value }}"
  with_dict: "{{ apache_security }}"
  notify: Restart Apache

- name: Enable modules
  ansible.builtin.file:
    src: ../mods-available/{{ item }}.load
    dest: "{{ apache_folder }}/mods-enabled/{{ item }}.load"
    state: link
  loop: "{{ apache_modules }}"
  notify: Restart Apache

- name: Disable modules
  ansible.builtin.file:
    path: "{{ apache_folder }}/mods-enabled/{{ item | join('.') }}"
    state: absent
  loop: "{{ apache_unwanted_modules | product(['load', 'conf']) | list }}"
  notify: Restart Apache

- name: Look for the certificates
  ansible.builtin.stat:
    path: "{{ item.certificate }}"
  loop: "{{ apache_tls_sites }}"
  register: apache_certificates

- name: Create the document roots
  ansible.builtin.file: { path: "{{ item.root }}", state: directory, mode: "0755" }
  loop: "{{ apache_sites }}"

- name: Write the virtual hosts
  ansible.builtin.template:
    src: sites.conf.j2
    dest: "{{ apache_folder }}/sites-available/sites.conf"
    owner: root
    group: root
    mode: 0644
  notify: Restart Apache

- name: Enable the virtual hosts
  ansible.builtin.command:
    cmd: a2ensite sites
    creates: "{{ apache_folder }}/sites-enabled/sites.conf"
  notify: Restart Apache

- name: Disable the default site
  ansible.builtin.file:
    path: "{{ apache_folder }}/sites-enabled/000-default.conf"
    state: absent
  notify: Restart Apache
