apache_service: apache2
apache_folder: /etc/apache2
apache_default_packages: [apache2, apache2-utils]
