- hosts: all
  become: true
  vars:
    mariadb_databases: [{ name: blog }, { name: forum, collation: utf8mb4_bin }]
    mariadb_accounts: [{ name: blog, password: battery-staple-1, grants: "blog.*:ALL" }]
  roles: [mariadb]
