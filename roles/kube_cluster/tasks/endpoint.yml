- name: Read the address at which the nodes reach the API
  run_once: true
  delegate_to: "{{ kube_first }}"
  ansible.builtin.command:
    argv: "{{ kube_kubectl + ['config', 'view', '--output=jsonpath={.clusters[0].cluster.server}'] }}"
  register: kube_server_url
  changed_when: false
  check_mode: false

- name: Check that it does not leave with this host
  when: inventory_hostname in cluster_leaving
  vars:
    kube_own_addresses: "{{ [inventory_hostname, ansible_host | default(''), kube_member.address | default('')] }}"
    kube_last_balancer: "{{ inventory_hostname in kube_balancers and kube_balancers is subset(cluster_leaving) }}"
    kube_last_sharer: "{{ 'keepalived' in group_names and groups.keepalived is subset(cluster_leaving) }}"
  ansible.builtin.assert:
    that: kube_server_url.stdout | urlsplit('hostname') not in kube_own_addresses and not (kube_last_balancer or kube_last_sharer)
    fail_msg: The nodes reach the API at {{ kube_server_url.stdout }}, which would be gone without this host.
    quiet: true
