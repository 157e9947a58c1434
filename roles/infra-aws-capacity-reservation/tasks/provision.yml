- name: Reserve the capacity
  agnosticd_odcr:
    reservations: "{{ agnosticd_aws_capacity_reservations }}"
    regions: "{{ agnosticd_aws_capacity_reservation_regions }}"
    ttl: "{{ agnosticd_aws_capacity_reservation_ttl }}"
    distinct: "{{ agnosticd_aws_capacity_reservation_distinct }}"
    single_zone: "{{ agnosticd_aws_capacity_reservation_single_zone }}"
    aws_access_key_id: "{{ aws_access_key_id }}"
    aws_secret_access_key: "{{ aws_secret_access_key }}"
    session_token: "{{ aws_session_token | default(omit) }}"
    endpoint_url: "{{ agnosticd_aws_capacity_reservation_endpoint_url | default(omit) }}"
  register: agnosticd_aws_capacity_reservation_results

- name: Use the region that has the capacity
  ansible.builtin.set_fact:
    aws_region: "{{ agnosticd_aws_capacity_reservation_results.region }}"

- name: Check that no extra variable holds another region
  ansible.builtin.assert:
    that: aws_region == agnosticd_aws_capacity_reservation_results.region
    fail_msg: >-
      The capacity is reserved in {{ agnosticd_aws_capacity_reservation_results.region }}, but an extra variable
      holds aws_region at {{ aws_region }}. Run again without that variable, or release the capacity.
    quiet: true

- name: Use the zone that has the capacity
  when: agnosticd_aws_capacity_reservation_results.single_availability_zone is defined
  ansible.builtin.set_fact:
    aws_availability_zone: "{{ agnosticd_aws_capacity_reservation_results.single_availability_zone }}"
