AWSTemplateFormatVersion: "2010-09-09"
Description: An EKS cluster with its own network, managed by cfn-eks

Parameters:
  ProviderStack:
    Type: String
    Default: cfn-eks
    Description: The stack that `make deploy` made
  AdminRoleArn:
    Type: String
    Default: ""
    Description: An IAM role to make cluster administrator
  OfficeCidr:
    Type: String
    Description: The public range of your office, from which the API can be reached
  ZoneIdA:
    Type: String
    Description: The id of a zone, such as use1-az1. EKS takes no cluster in use1-az3, usw1-az2 or cac1-az3
    AllowedPattern: ^(?!use1-az3$|usw1-az2$|cac1-az3$)[a-z0-9]+-az[0-9]+$
  ZoneIdB:
    Type: String
    Description: The id of another zone, such as use1-az2. EKS takes no cluster in use1-az3, usw1-az2 or cac1-az3
    AllowedPattern: ^(?!use1-az3$|usw1-az2$|cac1-az3$)[a-z0-9]+-az[0-9]+$

Conditions:
  HasAdmin: !Not [!Equals [!Ref AdminRoleArn, ""]]

Resources:
  Cluster:
    Type: Custom::EKSCluster
    Properties:
      ServiceToken:
        Fn::ImportValue: !Sub ${ProviderStack}-ServiceToken
      Config:
        name: demo
        version: "1.35"
        roleArn: !GetAtt ClusterRole.Arn
        accessConfig:
          authenticationMode: API_AND_CONFIG_MAP
        resourcesVpcConfig:
          subnetIds: [!Ref SubnetA, !Ref SubnetB]
          securityGroupIds: [!Ref BlueGroup]
          endpointPrivateAccess: true
          publicAccessCidrs: [!Ref OfficeCidr]
        logging:
          clusterLogging:
            - enabled: true
              types: [api]
        deletionProtection: false

  # The provider's role creates the cluster, so people need an access entry of their own.
  Admin:
    Type: AWS::EKS::AccessEntry
    Condition: HasAdmin
    Properties:
      ClusterName: !Ref Cluster
      PrincipalArn: !Ref AdminRoleArn
      AccessPolicies:
        - PolicyArn: !Sub arn:${AWS::Partition}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
          AccessScope: {Type: cluster}

  ClusterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: eks.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSClusterPolicy

  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/16
      EnableDnsHostnames: true
      EnableDnsSupport: true

  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.0.0/20
      AvailabilityZoneId: !Ref ZoneIdA

  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      CidrBlock: 10.0.16.0/20
      AvailabilityZoneId: !Ref ZoneIdB

  BlueGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref Vpc
      GroupDescription: The first group of the control plane

  GreenGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref Vpc
      GroupDescription: The second group of the control plane

Outputs:
  Name:
    Value: !Ref Cluster
  Endpoint:
    Value: !GetAtt Cluster.Endpoint
