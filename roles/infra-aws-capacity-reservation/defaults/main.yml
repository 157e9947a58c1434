agnosticd_aws_capacity_reservation_enable: true
agnosticd_aws_capacity_reservation_regions: "{{ [aws_region] if aws_region is defined else [] }}"
agnosticd_aws_capacity_reservation_ttl: 1h
agnosticd_aws_capacity_reservation_distinct: false
agnosticd_aws_capacity_reservation_single_zone: false
