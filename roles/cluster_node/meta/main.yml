dependencies:
  - cluster_packages
