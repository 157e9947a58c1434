- name: Load the variables of this system
  ansible.builtin.include_vars: "{{ ansible_facts['os_family'] }}.yml"

- name: Install OpenSSH
  ansible.builtin.package: { name: "{{ sshd_packages }}" }

- name: Ask for its version
  ansible.builtin.command: ssh -V
  register: sshd_banner
  changed_when: false

- name: Note the version
  ansible.builtin.set_fact:
    sshd_version: "{{ sshd_banner.stderr | regex_replace('^OpenSSH_([0-9.]+).*', '\\1') }}"

- name: Choose the MACs of an old release
  ansible.builtin.set_fact: { sshd_macs: [hmac-sha2-512, hmac-sha2-256] }
  when: sshd_version is version('6.6', '<')

- name: Choose the MACs
  ansible.builtin.set_fact: { sshd_macs: [hmac-sha2-512-etm@openssh.com, hmac-sha2-256-etm@openssh.com] }
  when: sshd_version is version('6.6', '>=')

- name: Leave the system's crypto policy
  ansible.builtin.lineinfile: { path: /etc/sysconfig/sshd, line: CRYPTO_POLICY= }
  when: ansible_facts['os_family'] == 'RedHat'

- name: Generate the host keys
  ansible.builtin.command:
    cmd: ssh-keygen -q -N '' -t {{ item }} -f /etc/ssh/ssh_host_{{ item }}_key
    creates: /etc/ssh/ssh_host_{{ item }}_key
  loop: [ed25519, rsa]

- name: Protect the host keys
  ansible.builtin.file: { path: "/etc/ssh/ssh_host_{{ item }}_key", owner: root, group: root, mode: "0600" }
  loop: [ed25519, rsa]

- name: List the revoked keys
  ansible.builtin.copy: { content: "{{ sshd_revoked_keys | join('\n') }}\n", dest: /etc/ssh/revoked_keys, mode: "0600" }

- name: List the trusted authorities
  ansible.builtin.copy: { content: "{{ sshd_trusted_authorities | join('\n') }}\n", dest: /etc/ssh/authorities, mode: "0644" }
  when: sshd_trusted_authorities | length > 0

- name: Write sshd_config
  ansible.builtin.template: { src: sshd_config.j2, dest: /etc/ssh/sshd_config, mode: "0600", validate: /usr/sbin/sshd -t -f %s }
  notify: Reload sshd

- name: Count the weak moduli
  ansible.builtin.shell: awk '!/^#/ && $5 < {{ sshd_smallest_modulus }}' /etc/ssh/moduli | wc -l
  register: sshd_weak_moduli
  changed_when: false

- name: Remove the weak moduli
  ansible.builtin.shell: awk '$5 >= {{ sshd_smallest_modulus }}' moduli >moduli.new && mv moduli.new moduli
  args: { chdir: /etc/ssh }
  when: sshd_weak_moduli.stdout | int > 0

- name: Start sshd
  ansible.builtin.service: { name: "{{ sshd_service }}", state: started, enabled: true }
