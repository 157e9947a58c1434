- name: Make the node a member
  when: not kube_member.has_joined
  block:
    - name: Erase the failed attempt
      when: kube_member.is_unfinished
      ansible.builtin.command: kubeadm reset --force

    - name: Start the kubelet at boot
      ansible.builtin.service:
        name: kubelet
        enabled: true

    - name: Found the cluster or join it
      ansible.builtin.include_tasks: "{{ 'init.yml' if inventory_hostname == kube_first else 'join.yml' }}"
