- name: Load the variables of this system
  ansible.builtin.include_vars: "{{ ansible_facts.os_family }}.yml"

- name: Note whether this is a container
  ansible.builtin.set_fact:
    hardening_in_container: "{{ ansible_facts.virtualization_type | default('') in ['docker', 'podman', 'lxc', 'container', 'systemd-nspawn'] }}"

- name: Harden each part
  ansible.builtin.include_tasks: "{{ part }}.yml"
  loop: "{{ hardening_parts }}"
  loop_control: { loop_var: part }

- name: Set up auditing
  when: hardening_audit and not hardening_in_container
  block:
    - name: Install auditd
      ansible.builtin.package: { name: auditd }

    - name: Keep the audit logs
      ansible.builtin.lineinfile: { path: /etc/audit/auditd.conf, regexp: ^max_log_file_action, line: max_log_file_action = keep_logs }

- name: Enforce SELinux
  ansible.posix.selinux: { policy: targeted, state: enforcing }
  when: ansible_facts.os_family == 'RedHat'

- name: Protect the boot loader
  ansible.builtin.lineinfile: { path: /etc/grub.d/40_custom, line: "password_pbkdf2 root {{ hardening_boot_password }}" }
  when: hardening_boot_password | length > 0
