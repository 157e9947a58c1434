- hosts: all
  become: true
  vars:
    postgresql_accounts:
      - { name: shop, password: correct-horse-1 }
      - { name: reports, password: correct-horse-2, flags: NOCREATEDB }
    postgresql_databases:
      - { name: shop, owner: shop }
      - { name: reports, owner: reports }
    postgresql_schemas:
      - { name: orders, database: shop, owner: shop }
      - { name: monthly, database: reports, owner: reports }
  roles: [postgresql]
