import { Aws, Lazy, ScopedAws, Stack, Token } from "aws-cdk-lib";
import { PolicyStatement } from "aws-cdk-lib/aws-iam";
import { resourceAt, rootOf, type Handler, type Internals } from "./internals";
import type { CfnEksOptions } from "./options";

/** Lets onEvent read the cluster's stack and its root, to decide, and isComplete see whether the stack still waits. */
export function grantStackReads({ cluster, onEvent, isComplete }: Internals): void {
  const stack = Stack.of(cluster);
  const progress = ["cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents"];
  allowReads(onEvent, [...progress, "cloudformation:GetTemplate", "cloudformation:ListStackResources"], [stack, rootOf(stack)]);
  allowReads(isComplete, progress, [stack]);
}

function allowReads({ function: lambda }: Handler, actions: string[], stacks: Stack[]): void {
  // A nested stack's `stackId` would refer to that stack's own resource: a cycle. This one is passed down as a parameter.
  const statement = new PolicyStatement({ actions, resources: [...new Set(stacks)].map((stack) => new ScopedAws(stack).stackId) });
  // Inside the role, so that the grant is there as long as the function is, and adds no resource.
  const role = resourceAt(lambda, "ServiceRole/Resource", "AWS::IAM::Role");
  role?.addPropertyOverride("Policies", [{ PolicyName: "cfn-eks", PolicyDocument: { Version: "2012-10-17", Statement: [statement.toStatementJson()] } }]);
  // Role.customizeRoles lists this in its report, for whoever makes the role.
  if (!role || lambda.role?.node.tryFindChild("PrecreatedRoleServiceRole")) {
    lambda.addToRolePolicy(statement);
  }
}

/** What a Delete asks of a cluster that EKS will not delete yet. */
const LISTINGS = ["eks:ListNodegroups", "eks:ListFargateProfiles", "eks:ListCapabilities"];

/**
 * Adds to the creation role what cfn-eks calls and the CDK does not. CloudFormation updates the
 * policy before the cluster, so what is needed to remove an option is granted without it too.
 */
export function grantClusterCalls({ cluster, name: declaredName }: Internals, options: CfnEksOptions): void {
  const stack = Stack.of(cluster);
  const allow = (actions: string[], resource: string, conditions?: Record<string, unknown>): void => {
    cluster.adminRole.addToPrincipalPolicy(new PolicyStatement({ actions, resources: [resource], conditions }));
  };
  const arn = (service: string, resource: string, resourceName: string): string => stack.formatArn({ service, resource, resourceName });
  const allowListing = (name: string): void => {
    allow(LISTINGS, arn("eks", "cluster", name));
    allow(["eks:DescribeNodegroup"], arn("eks", "nodegroup", `${name}/*`));
  };

  const name = declaredName ?? "*";
  allowListing(name);
  allow(["eks:ListUpdates", "eks:AssociateEncryptionConfig", "eks:ListAddons", "eks:ListInsights", "eks:DescribeInsight"], arn("eks", "cluster", name));
  allow(["eks:DescribeAddon"], arn("eks", "addon", `${name}/*`));
  // A rollback lists the clusters to find a replacement with a generated name.
  allow(["eks:ListClusters", "eks:DescribeClusterVersions", "eks:DescribeAddonVersions", "ec2:DescribeSecurityGroupRules"], "*");
  allow(["ec2:AuthorizeSecurityGroupIngress", "ec2:RevokeSecurityGroupIngress"], arn("ec2", "security-group", "*"), {
    StringLike: { "aws:ResourceTag/aws:eks:cluster-name": name },
  });
  allow(["ec2:AuthorizeSecurityGroupIngress"], arn("ec2", "security-group-rule", "*"));
  allow(["ec2:CreateTags"], arn("ec2", "security-group-rule", "*"), { StringEquals: { "ec2:CreateAction": "AuthorizeSecurityGroupIngress" } });

  const compute = options.config?.computeConfig;
  if (compute) {
    // EKS lets Auto Mode's nodes in with its caller's permissions.
    allow(["eks:CreateAccessEntry"], arn("eks", "cluster", name), { StringEquals: { "eks:accessEntryType": "EC2" } });
  }
  if (compute?.nodeRoleArn) {
    allow(["iam:PassRole"], compute.nodeRoleArn);
  }
  if (!declaredName) {
    return; // the CDK's own grants cover every cluster
  }
  allow(["eks:TagResource", "eks:UntagResource"], arn("eks", "fargateprofile", `${name}/*`));

  // A rename moves the CDK's grants to the new name before the old cluster is deleted (aws-cdk#29282).
  for (const confirmation of options.confirm ?? []) {
    if (confirmation.startsWith("replace:")) {
      const former = confirmation.slice("replace:".length).trim();
      allowListing(former);
      allow(["eks:DeleteCluster"], arn("eks", "cluster", former));
      allow(["eks:DeleteFargateProfile"], arn("eks", "fargateprofile", `${former}/*`));
    }
  }
  // Its rollback moves them back before the new one is, whose name this template cannot know.
  const owned = { StringLike: { "aws:ResourceTag/cfn-eks:owner": ownerPatterns(stack) } };
  allow(["eks:DeleteCluster", ...LISTINGS], arn("eks", "cluster", "*"), owned);
  allow(["eks:DeleteFargateProfile"], arn("eks", "fargateprofile", "*"), owned);
  // What is gone has no tag, so with the condition EKS would answer 403, which does not tell that it is gone.
  allow(["eks:DescribeCluster"], arn("eks", "cluster", "*"));
  allow(["eks:DescribeFargateProfile"], arn("eks", "fargateprofile", "*"));
}

/** Matches the owner tags of a stack: 1/<the first 64 characters of its name>/... A template cannot cut a name itself. */
function ownerPatterns(stack: Stack): string[] {
  const whole = `1/${Aws.STACK_NAME}/*`;
  const root = rootOf(stack);
  if (Token.isUnresolved(root.stackName)) {
    return [whole];
  }
  const outermost = stack.node.scopes.filter(Stack.isStack).find((above) => above.nestedStackParent === root);
  if (!outermost) {
    return root.stackName.length > 64 ? [`1/${root.stackName.slice(0, 64)}/*`] : [whole];
  }
  // A nested stack is named <parent>-<logical id>-<random>. Past 128 characters both parts are cut, each to 56 at the least.
  const start = (): string => `${root.stackName}-${root.resolve(outermost.nestedStackResource?.logicalId)}`.slice(0, 56);
  return [whole, Lazy.uncachedString({ produce: () => `1/${start()}*` })];
}
