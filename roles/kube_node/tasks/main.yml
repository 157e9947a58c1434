- name: List the kernel modules for the next boot
  ansible.builtin.copy:
    dest: /etc/modules-load.d/kubernetes.conf
    content: "{% for name in kube_node_modules %}{{ name }}\n{% endfor %}"
    mode: "0644"

- name: Load the kernel modules
  when: kube_node_kernel == 'apply'
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ kube_node_modules }}"

- name: Set the kernel's settings
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/90-kubernetes.conf
    sysctl_set: "{{ kube_node_kernel == 'apply' }}"
    reload: false
  loop: "{{ kube_node_sysctls | dict2items }}"

- name: Keep swap off at the next boot
  ansible.builtin.replace:
    path: /etc/fstab
    regexp: '^([^#\s]\S*[ \t]+\S+[ \t]+swap[ \t].*)$'
    replace: '# \1'

- name: Turn swap off
  when: kube_node_kernel == 'apply' and ansible_facts.swaptotal_mb > 0
  ansible.builtin.command: swapoff --all

- name: Configure containerd
  when: cluster_runtime | default('containerd') == 'containerd'
  ansible.builtin.template:
    src: "{{ kube_containerd_template }}"
    dest: /etc/containerd/config.toml
    mode: "0644"
  notify: Restart containerd

# A handler that is left for the play's end is lost if a later task fails.
- name: Restart containerd now
  ansible.builtin.meta: flush_handlers
