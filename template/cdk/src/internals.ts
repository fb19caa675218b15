import { CfnResource, NestedStack, Stack } from "aws-cdk-lib";
import type { Cluster } from "aws-cdk-lib/aws-eks";
import type { IConstruct } from "constructs";

/** The parts of the CDK's EKS module that are not its public API. */
export interface Internals {
  readonly resource: CfnResource;
  readonly provider: NestedStack;
  readonly onEvent: Handler;
  readonly isComplete: Handler;
  readonly waiter: CfnResource;
  readonly frameworkIsComplete: CfnResource;
  readonly frameworkOnTimeout: CfnResource;
  /** A token that resolves to nothing if the cluster has no name. */
  readonly name: string;
}

export interface Handler {
  readonly function: CfnResource;
  readonly role: CfnResource;
}

const PROVIDER = "@aws-cdk--aws-eks.ClusterResourceProvider";

export function findInternals(cluster: Cluster): Internals {
  const missing = (what: string): Error =>
    new Error(
      `cfn-eks cannot take over ${cluster.node.path}: ${what} is not where aws-cdk-lib 2.278 puts it. ` +
        "It needs a Cluster or FargateCluster from aws-cdk-lib/aws-eks that this app creates, with the CDK's own handler roles.",
    );
  const find = (scope: IConstruct, path: string, type: string): CfnResource => {
    const found = path.split("/").reduce<IConstruct | undefined>((at, id) => at?.node.tryFindChild(id), scope);
    if (!CfnResource.isCfnResource(found) || found.cfnResourceType !== type) {
      throw missing(`the ${type} at ${path}`);
    }
    return found;
  };

  const resource = find(cluster, "Resource/Resource/Default", "Custom::AWSCDK-EKS-Cluster");
  const provider = Stack.of(cluster).node.tryFindChild(PROVIDER);
  if (!NestedStack.isNestedStack(provider)) {
    throw missing(`the nested stack ${PROVIDER}`);
  }
  const lambda = (path: string): CfnResource => find(provider, `${path}/Resource`, "AWS::Lambda::Function");
  const handler = (id: string): Handler => ({
    function: lambda(id),
    role: find(provider, `${id}/ServiceRole/Resource`, "AWS::IAM::Role"),
  });
  return {
    resource,
    provider,
    onEvent: handler("OnEventHandler"),
    isComplete: handler("IsCompleteHandler"),
    waiter: find(provider, "Provider/waiter-state-machine/Resource", "AWS::StepFunctions::StateMachine"),
    frameworkIsComplete: lambda("Provider/framework-isComplete"),
    frameworkOnTimeout: lambda("Provider/framework-onTimeout"),
    name: cluster["physicalName"],
  };
}
