- name: Set up auditing
  when: cluster_audit_enable | bool
  audit:
    rules: "{{ cluster_audit_rules }}"
    apply: "{{ cluster_audit_apply }}"
    association: "{{ cluster_packages_result.associations.audit }}"
    new_hosts: "{{ cluster_new_hosts }}"
