AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  A subnet whose Lambda functions reach the internet from one address. In US regions the NAT gateway
  and the address cost about 37 US dollars a month, and 0.045 for each GB. One zone holds it all.

Parameters:
  RoleNames: { Type: CommaDelimitedList, Description: The roles of the functions that join it. }

Resources:
  Network:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: 10.77.0.0/16, EnableDnsSupport: true, EnableDnsHostnames: true }

  Internet:
    Type: AWS::EC2::InternetGateway

  Attachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: { VpcId: !Ref Network, InternetGatewayId: !Ref Internet }

  Public:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Network
      CidrBlock: 10.77.0.0/24
      AvailabilityZone: !Select [0, !GetAZs ""]

  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Network }

  PublicRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref Public, RouteTableId: !Ref PublicRoutes }

  ToInternet:
    Type: AWS::EC2::Route
    DependsOn: Attachment
    Properties: { RouteTableId: !Ref PublicRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Internet }

  Address:
    Type: AWS::EC2::EIP
    DependsOn: Attachment
    Properties: { Domain: vpc }

  Nat:
    Type: AWS::EC2::NatGateway
    Properties: { SubnetId: !Ref Public, AllocationId: !GetAtt Address.AllocationId }

  # Lambda removes its network interfaces with the function's role, so the grant must outlast the subnet.
  Private:
    Type: AWS::EC2::Subnet
    DependsOn: JoinNetwork
    Properties:
      VpcId: !Ref Network
      CidrBlock: 10.77.1.0/24
      AvailabilityZone: !GetAtt Public.AvailabilityZone

  PrivateRoutes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Network }

  PrivateRouting:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref Private, RouteTableId: !Ref PrivateRoutes }

  ToNat:
    Type: AWS::EC2::Route
    Properties: { RouteTableId: !Ref PrivateRoutes, DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: !Ref Nat }

  # These two are free, and keep the store's traffic off the NAT gateway's bill.
  ToDynamoDb:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref Network
      ServiceName: !Sub com.amazonaws.${AWS::Region}.dynamodb
      RouteTableIds: [!Ref PrivateRoutes]

  ToS3:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      VpcId: !Ref Network
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      RouteTableIds: [!Ref PrivateRoutes]

  OutOnly:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Lets everything out and nothing in
      VpcId: !Ref Network

  JoinNetwork:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: !Ref RoleNames
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - ec2:AssignPrivateIpAddresses
              - ec2:CreateNetworkInterface
              - ec2:DeleteNetworkInterface
              - ec2:DescribeNetworkInterfaces
              - ec2:DescribeSubnets
              - ec2:UnassignPrivateIpAddresses
            Resource: "*"
          # Those are for Lambda itself. Only calls from the function's code carry this key.
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              "Null": { lambda:SourceFunctionArn: "false" }

Outputs:
  Address: { Value: !Ref Address }
  Subnet: { Value: !Ref Private }
  SecurityGroup: { Value: !Ref OutOnly }
