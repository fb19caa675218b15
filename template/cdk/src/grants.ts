import { Aws, CfnParameter, Stack } from "aws-cdk-lib";
import type { Cluster } from "aws-cdk-lib/aws-eks";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import type { Internals } from "./internals";
import type { CfnEksOptions } from "./options";

/** Lets the functions tell a rollback from an update, in the cluster's stack alone. */
export function grantStackReads({ provider, onEvent, isComplete }: Internals): void {
  // From inside a nested stack, `stackId` would refer to that stack's own resource: a cycle.
  const stackId = new CfnParameter(provider, "CfnEksStackId");
  provider.setParameter(stackId.node.id, Aws.STACK_ID);
  const statement = {
    Effect: "Allow",
    Action: ["cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents"],
    Resource: stackId.valueAsString,
  };
  for (const { role } of [onEvent, isComplete]) {
    role.addPropertyOverride("Policies", [{ PolicyName: "cfn-eks", PolicyDocument: { Version: "2012-10-17", Statement: [statement] } }]);
  }
}

/**
 * Adds to the creation role what cfn-eks calls and the CDK does not. CloudFormation updates the
 * policy before the cluster, so what is needed to remove an option is granted without it too.
 */
export function grantClusterCalls(cluster: Cluster, internals: Internals, options: CfnEksOptions): void {
  const stack = Stack.of(cluster);
  const allow = (actions: string[], resources: string[], conditions?: Record<string, unknown>): void => {
    cluster.adminRole.addToPrincipalPolicy(new PolicyStatement({ actions, resources, conditions }));
  };
  const arn = (service: string, resource: string, resourceName: string): string[] => [stack.formatArn({ service, resource, resourceName })];
  const allowListing = (name: string): void => {
    allow(["eks:ListNodegroups", "eks:ListFargateProfiles"], arn("eks", "cluster", name));
    allow(["eks:DescribeNodegroup"], arn("eks", "nodegroup", `${name}/*`));
  };

  const named = stack.resolve(internals.name) !== undefined;
  const name = named ? internals.name : "*";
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
  if (!named) {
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
