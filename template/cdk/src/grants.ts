import { ScopedAws, Stack } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import { resourceAt, type Internals } from "./internals";
import type { CfnEksOptions } from "./options";

/** Lets the functions tell a rollback from an update, in the cluster's stack alone. */
export function grantStackReads({ cluster, onEvent, isComplete }: Internals): void {
  // A nested stack's `stackId` would refer to that stack's own resource: a cycle. This one is passed down as a parameter.
  const id = (stack: Stack): string => new ScopedAws(stack).stackId;
  const statements = [new PolicyStatement({ actions: ["cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents"], resources: [id(Stack.of(cluster))] })];
  for (const { function: lambda } of [onEvent, isComplete]) {
    // Inside the role, so that the grants are there as long as the function is, and add no resource.
    const role = resourceAt(lambda, "ServiceRole/Resource", "AWS::IAM::Role");
    const document = { Version: "2012-10-17", Statement: statements.map((statement) => statement.toStatementJson()) };
    role?.addPropertyOverride("Policies", [{ PolicyName: "cfn-eks", PolicyDocument: document }]);
    // Role.customizeRoles lists these in its report, for whoever makes the role.
    if (!role || lambda.role?.node.tryFindChild("PrecreatedRoleServiceRole")) {
      statements.forEach((statement) => lambda.addToRolePolicy(statement));
    }
  }
}

/**
 * Adds to the creation role what cfn-eks calls and the CDK does not. CloudFormation updates the
 * policy before the cluster, so what is needed to remove an option is granted without it too.
 */
export function grantClusterCalls({ cluster, name: declaredName }: Internals, options: CfnEksOptions): void {
  const stack = Stack.of(cluster);
  const allow = (actions: string[], resources: string[], conditions?: Record<string, unknown>): void => {
    cluster.adminRole.addToPrincipalPolicy(new PolicyStatement({ actions, resources, conditions }));
  };
  const arn = (service: string, resource: string, resourceName: string): string[] => [stack.formatArn({ service, resource, resourceName })];
  const allowListing = (name: string): void => {
    allow(["eks:ListNodegroups", "eks:ListFargateProfiles"], arn("eks", "cluster", name));
    allow(["eks:DescribeNodegroup"], arn("eks", "nodegroup", `${name}/*`));
  };

  const name = declaredName ?? "*";
  allowListing(name);
  allow(["eks:ListUpdates", "eks:AssociateEncryptionConfig"], arn("eks", "cluster", name));
  allow(["eks:DescribeClusterVersions", "ec2:DescribeSecurityGroupRules"], ["*"]);
  allow(["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"], arn("ec2", "security-group", "*"), {
    StringLike: { "aws:ResourceTag/aws:eks:cluster-name": name },
  });
  allow(["ec2:AuthorizeSecurityGroupIngress"], arn("ec2", "security-group-rule", "*"));
  allow(["ec2:CreateTags"], arn("ec2", "security-group-rule", "*"), { StringEquals: { "ec2:CreateAction": "AuthorizeSecurityGroupIngress" } });

  const nodeRole = options.config?.computeConfig?.nodeRoleArn;
  if (nodeRole) {
    allow(["iam:PassRole"], [nodeRole]);
  }
  if (!declaredName) {
    // The CDK's own grants cover every cluster. A rollback lists them to find a replacement left behind.
    allow(["eks:ListClusters"], ["*"]);
    return;
  }
  allow(["eks:TagResource", "eks:UntagResource"], arn("eks", "fargateprofile", `${name}/*`));

  // A rename moves the CDK's grants to the new name (aws-cdk#29282).
  for (const confirmation of options.confirm ?? []) {
    if (confirmation.startsWith("replace:")) {
      const former = confirmation.slice("replace:".length).trim();
      allowListing(former);
      allow(["eks:DescribeCluster", "eks:DeleteCluster"], arn("eks", "cluster", former));
      allow(["eks:DescribeFargateProfile", "eks:DeleteFargateProfile"], arn("eks", "fargateprofile", `${former}/*`));
    }
  }
}
