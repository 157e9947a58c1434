argument_specs:
  main:
    short_description: Reserve EC2 capacity, or release it.
    description: It does nothing unless agnosticd_aws_capacity_reservations is defined.
    options: &options
      ACTION:
        type: str
        description: "`provision` reserves and `destroy` releases. Any other action does nothing."
      agnosticd_aws_capacity_reservations:
        type: dict
        description: The `reservations` of the module agnosticd_odcr.
      agnosticd_aws_capacity_reservation_enable:
        type: bool
        default: true
        description: Whether the role does anything.
      agnosticd_aws_capacity_reservation_regions:
        type: list
        elements: str
        description: The regions to try, in order. The default is aws_region alone.
      agnosticd_aws_capacity_reservation_ttl:
        type: str
        default: 1h
        description: How long the reservations last.
      agnosticd_aws_capacity_reservation_distinct:
        type: bool
        default: false
        description: Put every group in a different zone.
      agnosticd_aws_capacity_reservation_single_zone:
        type: bool
        default: false
        description: Put all groups in one zone.
      agnosticd_aws_capacity_reservation_endpoint_url:
        type: str
        description: An EC2 endpoint other than AWS's own.
      guid:
        type: str
        description: Names the environment. Only reservations with this tag are ever cancelled.
      stack_deployed:
        type: bool
        description: The machines exist already, so nothing is reserved.
  destroy:
    short_description: Release the capacity, without knowing what was asked for.
    options: *options
