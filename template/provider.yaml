AWSTemplateFormatVersion: "2010-09-09"
Description: cfn-eks, the provider behind Custom::EKSCluster and Custom::EKSFargateProfile

Parameters:
  CodeBucket:
    Type: String
    Description: The S3 bucket, in this region, that holds the function's zip
  CodeKey:
    Type: String
    Description: The zip's key
  AssumableRoleArns:
    Type: CommaDelimitedList
    Default: ""
    Description: Roles that resources may name as AssumeRoleArn; wildcards are allowed
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Subnets to run the functions in; leave empty to run outside any VPC
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    Description: The functions' security groups, if SubnetIds is set
  LogRetentionDays:
    Type: Number
    Default: 90

Conditions:
  AssumesRoles: !Not [!Equals [!Join ["", !Ref AssumableRoleArns], ""]]
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]

Resources:
  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /cfn-eks/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !If
          - InVpc
          - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole
          - !Ref AWS::NoValue
      Policies:
        - PolicyName: cfn-eks
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn
              - Effect: Allow
                Action:
                  - cloudformation:DescribeStacks
                  - cloudformation:DescribeStackEvents
                  - cloudformation:GetTemplate
                  - cloudformation:ListStackResources
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action:
                  - eks:DescribeCluster
                  - eks:ListUpdates
                  - eks:DescribeUpdate
                  - eks:ListNodegroups
                  - eks:ListFargateProfiles
                  - eks:ListCapabilities
                  - eks:ListAddons
                  - eks:ListInsights
                  - eks:DescribeInsight
                  - eks:CreateFargateProfile
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/*
              # Only a cluster that has the owner tag can be changed or deleted.
              - Effect: Allow
                Action:
                  - eks:DeleteCluster
                  - eks:UpdateClusterConfig
                  - eks:UpdateClusterVersion
                  - eks:AssociateEncryptionConfig
                  - eks:TagResource
                  - eks:UntagResource
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/*
                Condition:
                  StringLike: {"aws:ResourceTag/cfn-eks:owner": "1/*"}
              # A new cluster has no tags yet, and EKS checks those that it is created with.
              - Effect: Allow
                Action: eks:TagResource
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/*
                Condition:
                  StringLike: {"aws:RequestTag/cfn-eks:owner": "1/*"}
              - Effect: Allow
                Action: [eks:DescribeFargateProfile, eks:DeleteFargateProfile, eks:TagResource, eks:UntagResource]
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:fargateprofile/*
              - Effect: Allow
                Action: eks:DescribeNodegroup
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:nodegroup/*
              - Effect: Allow
                Action: eks:DescribeAddon
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:addon/*
              # IAM has no resource type for these.
              - Effect: Allow
                Action:
                  - eks:CreateCluster
                  - eks:ListClusters
                  - eks:DescribeClusterVersions
                  - eks:DescribeAddonVersions
                  - ec2:DescribeVpcs
                  - ec2:DescribeSubnets
                  - ec2:DescribeSecurityGroups
                  - ec2:DescribeSecurityGroupRules
                Resource: "*"
              # PrivateAccessCidrs, on the groups that EKS made for its clusters.
              - Effect: Allow
                Action: [ec2:AuthorizeSecurityGroupIngress, ec2:RevokeSecurityGroupIngress]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:security-group/*
                Condition:
                  StringLike: {"aws:ResourceTag/aws:eks:cluster-name": "*"}
              - Effect: Allow
                Action: ec2:AuthorizeSecurityGroupIngress
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:security-group-rule/*
              - Effect: Allow
                Action: ec2:CreateTags
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:security-group-rule/*
                Condition:
                  StringEquals: {"ec2:CreateAction": AuthorizeSecurityGroupIngress}
              # The rest is what EKS does with its caller's permissions.
              - Effect: Allow
                Action: iam:PassRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
                Condition:
                  StringLike: {"iam:PassedToService": [eks.amazonaws.com, eks-fargate-pods.amazonaws.com, "ec2.amazonaws.com*"]}
              - Effect: Allow
                Action: eks:CreateAccessEntry # for the nodes of Auto Mode
                Resource: !Sub arn:${AWS::Partition}:eks:${AWS::Region}:${AWS::AccountId}:cluster/*
                Condition:
                  StringEquals: {"eks:accessEntryType": EC2}
              - Effect: Allow
                Action: [iam:GetRole, iam:ListAttachedRolePolicies]
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
              - Effect: Allow
                Action: iam:CreateServiceLinkedRole
                Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/*
                Condition:
                  StringLike: {"iam:AWSServiceName": [eks.amazonaws.com, eks-fargate.amazonaws.com, outposts.eks-local.amazonaws.com]}
              - Effect: Allow
                Action: [ec2:DescribeRouteTables, ec2:DescribeDhcpOptions, ec2:DescribeInstances, ec2:DescribeNetworkInterfaces]
                Resource: "*"
              - Effect: Allow
                Action: [kms:DescribeKey, kms:CreateGrant]
                Resource: !Sub arn:${AWS::Partition}:kms:${AWS::Region}:${AWS::AccountId}:key/*
              - !If
                - AssumesRoles
                - Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Ref AssumableRoleArns
                - !Ref AWS::NoValue

  # Apart from the role, because the waiter depends on a function that depends on the role.
  StartWaiter:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: !Ref Role
      PolicyName: start-waiter
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: states:StartExecution
            Resource: !Ref Waiter

  OnEvent:
    Type: AWS::Lambda::Function
    DependsOn: StartWaiter
    Properties:
      Handler: cfn.onEvent
      Timeout: 600
      Environment:
        Variables:
          WAITER_ARN: !Ref Waiter
      Runtime: provided.al2023
      Architectures: [arm64]
      MemorySize: 256
      Code: {S3Bucket: !Ref CodeBucket, S3Key: !Ref CodeKey}
      Role: !GetAtt Role.Arn
      LoggingConfig: {LogGroup: !Ref Logs}
      VpcConfig: !If [InVpc, {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}, !Ref AWS::NoValue]

  IsComplete:
    Type: AWS::Lambda::Function
    Properties:
      Handler: cfn.isComplete
      Timeout: 90
      Runtime: provided.al2023
      Architectures: [arm64]
      MemorySize: 256
      Code: {S3Bucket: !Ref CodeBucket, S3Key: !Ref CodeKey}
      Role: !GetAtt Role.Arn
      LoggingConfig: {LogGroup: !Ref Logs}
      VpcConfig: !If [InVpc, {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}, !Ref AWS::NoValue]

  WaiterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: states.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: poll
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt IsComplete.Arn

  # Logging stays off: the input holds the ResponseURL. The first retrier outlasts the waking of an idle function (aws-cdk#20123).
  Waiter:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      StateMachineType: STANDARD
      RoleArn: !GetAtt WaiterRole.Arn
      DefinitionString: !Sub |
        {
          "StartAt": "Poll",
          "TimeoutSeconds": 7200,
          "States": {
            "Poll": {
              "Type": "Task",
              "Resource": "${IsComplete.Arn}",
              "ResultPath": "$.Progress",
              "Retry": [
                {"ErrorEquals": ["Lambda.CodeArtifactUserPendingException", "Lambda.ResourceNotReadyException"],
                 "IntervalSeconds": 5, "MaxAttempts": 180, "BackoffRate": 1},
                {"ErrorEquals": ["States.ALL"], "IntervalSeconds": 10, "MaxAttempts": 6, "BackoffRate": 1}
              ],
              "Catch": [{"ErrorEquals": ["States.ALL"], "ResultPath": "$.Failure", "Next": "GiveUp"}],
              "Next": "Answered?"
            },
            "Answered?": {
              "Type": "Choice",
              "Choices": [{"Variable": "$.Progress.IsComplete", "BooleanEquals": true, "Next": "Done"}],
              "Default": "Wait"
            },
            "Wait": {"Type": "Wait", "Seconds": 3, "Next": "Poll"},
            "GiveUp": {
              "Type": "Task",
              "Resource": "${IsComplete.Arn}",
              "Retry": [{"ErrorEquals": ["States.ALL"], "IntervalSeconds": 5, "MaxAttempts": 6, "BackoffRate": 2}],
              "Next": "Done"
            },
            "Done": {"Type": "Succeed"}
          }
        }

Outputs:
  ServiceToken:
    Description: The ServiceToken of every cluster and profile
    Value: !GetAtt OnEvent.Arn
    Export:
      Name: !Sub ${AWS::StackName}-ServiceToken
  RoleArn:
    Description: The role that creates clusters, and that an AssumeRoleArn must trust
    Value: !GetAtt Role.Arn
