- name: Gather facts
  ansible.builtin.setup:
    gather_subset: [network, hardware]

- name: Check that the node has an address
  ansible.builtin.assert:
    that: kube_node_address | length > 0
    fail_msg: This host has no default route. Set kube_node_address.
    quiet: true

- name: Look for kubeadm's files
  ansible.builtin.stat:
    path: "{{ item }}"
    get_checksum: false
  loop: [/etc/kubernetes/kubelet.conf, "{{ kube_unfinished }}", /etc/kubernetes/pki/ca.crt]
  register: kube_files

- name: Note the node's standing
  ansible.builtin.set_fact:
    kube_member:
      host: "{{ inventory_hostname }}"
      name: "{{ kube_node_name }}"
      address: "{{ kube_node_address }}"
      has_joined: "{{ kube_files.results[0].stat.exists and not kube_files.results[1].stat.exists }}"
      # An attempt that failed in kubeadm's first checks has left nothing to erase.
      is_unfinished: "{{ kube_files.results[1].stat.exists and (kube_files.results[0].stat.exists or kube_files.results[2].stat.exists) }}"
