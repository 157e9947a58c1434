postgresql_locales: [en_US.UTF-8]
postgresql_settings:
  max_connections: 60
  shared_buffers: 32MB
  log_min_duration_statement: 500
  log_line_prefix: "%m [%p] %u@%d "
postgresql_access:
  - { type: local, database: all, user: postgres, method: peer }
  - { type: local, database: all, user: all, method: scram-sha-256 }
  - { type: host, database: all, user: all, address: 127.0.0.1/32, method: scram-sha-256 }
postgresql_accounts: []
postgresql_databases: []
postgresql_schemas: []
postgresql_extensions: []
postgresql_primary: ""
