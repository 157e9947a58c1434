mariadb_options:
  bind-address: 127.0.0.1
  max_connections: 50
  innodb_buffer_pool_size: 32M
  innodb_log_file_size: 8M
  skip-name-resolve: true
mariadb_slow_log: /var/log/mysql/slow.log
mariadb_databases: []
mariadb_accounts: []
mariadb_replication_role: ""
mariadb_backup_hour: 3
