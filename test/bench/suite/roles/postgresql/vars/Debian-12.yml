postgresql_system:
  version: 15
  packages: [postgresql, python3-psycopg2, locales, acl]
  data: /var/lib/postgresql/15/main
  config: /etc/postgresql/15/main
