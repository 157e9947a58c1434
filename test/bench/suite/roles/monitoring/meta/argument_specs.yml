argument_specs:
  main:
    options:
      monitoring_version: { type: str }
      monitoring_account: { type: str }
      monitoring_collectors: { type: list }
      monitoring_labels: { type: dict }
      monitoring_tls: { type: dict }
