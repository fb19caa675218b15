AWSTemplateFormatVersion: "2010-09-09"
Description: A cluster with nodes and add-ons that goes up three versions in one deployment

Parameters:
  ProviderStack:
    Type: String
    Default: cfn-eks
    Description: The stack that `make deploy` made
  VpcId:
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets with a route out, in two zones or more
  OfficeCidr:
    Type: String
    Description: The public range of your office, from which the API can be reached
  NodeRoleArn:
    Type: String
    Description: The IAM role of the nodes

Resources:
  Cluster:
    Type: Custom::EKSCluster
    DependsOn: SecondHour
    Properties:
      ServiceToken:
        Fn::ImportValue: !Sub ${ProviderStack}-ServiceToken
      Config:
        name: demo
        version: "1.36"
        roleArn: !GetAtt ClusterRole.Arn
        accessConfig:
          authenticationMode: API
        resourcesVpcConfig:
          subnetIds: !Ref SubnetIds
          securityGroupIds: [!Ref GreenGroup]
          endpointPrivateAccess: true
          endpointPublicAccess: false
          publicAccessCidrs: [!Ref OfficeCidr]
        logging:
          clusterLogging:
            - enabled: true
              types: [api, audit]

  # It repeats the cluster's properties, since CloudFormation takes no YAML aliases.
  SecondHour:
    Type: Custom::EKSExtraHour
    Properties:
      Cluster: Cluster
      ServiceToken:
        Fn::ImportValue: !Sub ${ProviderStack}-ServiceToken
      Config:
        name: demo
        version: "1.36"
        roleArn: !GetAtt ClusterRole.Arn
        accessConfig:
          authenticationMode: API
        resourcesVpcConfig:
          subnetIds: !Ref SubnetIds
          securityGroupIds: [!Ref GreenGroup]
          endpointPrivateAccess: true
          endpointPublicAccess: false
          publicAccessCidrs: [!Ref OfficeCidr]
        logging:
          clusterLogging:
            - enabled: true
              types: [api, audit]

  Workers:
    Type: AWS::EKS::Nodegroup
    Properties:
      ClusterName: !Ref Cluster
      Version: !GetAtt Cluster.Version
      AmiType: AL2023_x86_64_STANDARD
      NodeRole: !Ref NodeRoleArn
      Subnets: !Ref SubnetIds

  # Give each an AddonVersion from `aws eks describe-addon-versions`, to upgrade it after the nodes.
  CoreDns:
    Type: AWS::EKS::Addon
    DependsOn: Workers
    Properties:
      ClusterName: !Ref Cluster
      AddonName: coredns
      ResolveConflicts: OVERWRITE

  KubeProxy:
    Type: AWS::EKS::Addon
    DependsOn: Workers
    Properties:
      ClusterName: !Ref Cluster
      AddonName: kube-proxy
      ResolveConflicts: OVERWRITE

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

  BlueGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref VpcId
      GroupDescription: The first group of the control plane

  GreenGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      VpcId: !Ref VpcId
      GroupDescription: The second group of the control plane
