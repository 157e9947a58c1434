- name: Look for EFI
  ansible.builtin.stat: { path: /sys/firmware/efi }
  register: hardening_efi

- name: Forbid rare file systems
  ansible.builtin.template: { src: filesystems.conf.j2, dest: /etc/modprobe.d/filesystems.conf, mode: "0644" }

# Lab hosts share the machine's kernel, so the settings go into a file that nothing loads.
- name: Write the kernel's settings
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.hardening.conf
    reload: false
  with_dict: "{{ hardening_sysctl | combine(hardening_extra_sysctl) }}"

- name: Rebuild the initial file system
  ansible.builtin.command: dracut -f
  when: ansible_facts.os_family == 'RedHat' and not hardening_in_container
