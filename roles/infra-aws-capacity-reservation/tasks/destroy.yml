- name: Release the capacity
  agnosticd_odcr:
    state: absent
    regions: "{{ agnosticd_aws_capacity_reservation_regions }}"
    aws_access_key_id: "{{ aws_access_key_id }}"
    aws_secret_access_key: "{{ aws_secret_access_key }}"
    session_token: "{{ aws_session_token | default(omit) }}"
    endpoint_url: "{{ agnosticd_aws_capacity_reservation_endpoint_url | default(omit) }}"

- name: Tell later roles where the environment may be
  when: aws_region is not defined
  ansible.builtin.set_fact:
    fallback_regions: "{{ agnosticd_aws_capacity_reservation_regions }}"
