- name: Create the accounts
  community.postgresql.postgresql_user:
    name: "{{ item.name }}"
    password: "{{ item.password | default(omit) }}"
    role_attr_flags: "{{ item.flags | default(omit) }}"
  loop: "{{ postgresql_accounts }}"
  no_log: true

- name: Create the databases
  community.postgresql.postgresql_db:
    name: "{{ item.name }}"
    owner: "{{ item.owner | default('postgres') }}"
  loop: "{{ postgresql_databases }}"

- name: Create the schemas
  community.postgresql.postgresql_schema: { name: "{{ item.name }}", login_db: "{{ item.database }}", owner: "{{ item.owner }}" }
  loop: "{{ postgresql_schemas }}"

- name: Add the extensions
  community.postgresql.postgresql_ext: { name: "{{ item.name }}", login_db: "{{ item.database }}" }
  loop: "{{ postgresql_extensions }}"
