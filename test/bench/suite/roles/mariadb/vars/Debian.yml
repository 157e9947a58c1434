mariadb_packages: [mariadb-server, python3-pymysql]
mariadb_include_folder: /etc/mysql/mariadb.conf.d
mariadb_socket: /run/mysqld/mysqld.sock
