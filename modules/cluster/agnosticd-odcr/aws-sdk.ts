// What we use of the AWS SDK. The build makes this a script of its own, so that other runs never even read it.
export {
  CancelCapacityReservationCommand,
  CreateCapacityReservationCommand,
  DescribeAvailabilityZonesCommand,
  DescribeCapacityReservationsCommand,
  DescribeInstanceTypeOfferingsCommand,
  EC2Client,
  ModifyCapacityReservationCommand,
  type CapacityReservation,
  type CreateCapacityReservationRequest,
  type ModifyCapacityReservationRequest,
} from '@aws-sdk/client-ec2';
