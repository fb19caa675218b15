import { Aspects, CfnResource, NestedStack, Stack, type IAspect } from "aws-cdk-lib";
import type { Cluster } from "aws-cdk-lib/aws-eks";
import type { CfnFunction, IFunction } from "aws-cdk-lib/aws-lambda";
import type { IConstruct } from "constructs";

/** The parts of the CDK's EKS module that are not its public API. */
export interface Internals {
  readonly cluster: Cluster;
  readonly resource: CfnResource;
  readonly provider: NestedStack;
  readonly onEvent: Handler;
  readonly isComplete: Handler;
  readonly waiter: CfnResource;
  readonly frameworkIsComplete: CfnResource;
  readonly frameworkOnTimeout: CfnResource;
  readonly name: string | undefined;
}

export interface Handler {
  readonly function: IFunction;
  readonly resource: CfnFunction;
}

const PROVIDER = "@aws-cdk--aws-eks.ClusterResourceProvider";

export function findInternals(construct: IConstruct): Internals {
  const refusal = (reason: string): Error => new Error(`cfn-eks cannot take over ${construct.node.path}: ${reason}`);
  const moved = (what: string): Error =>
    refusal(`${what} is not where aws-cdk-lib 2.100 to 2.278 put it. Use one of those versions, or a newer cfn-eks.`);
  const find = (scope: IConstruct, path: string, type: string): CfnResource => {
    const found = resourceAt(scope, path, type);
    if (!found) {
      throw moved(`the ${type} at ${path}`);
    }
    return found;
  };

  if (resourceAt(construct, "Resource", "AWS::EKS::Cluster") || resourceAt(construct, "", "AWS::EKS::Cluster")) {
    throw refusal("it is a native AWS::EKS::Cluster already, as aws-eks-v2 makes them, and needs nothing. Remove the call.");
  }
  if (!("clusterName" in construct)) {
    throw refusal("it is no cluster. Pass a Cluster or FargateCluster from aws-cdk-lib/aws-eks.");
  }
  if (!construct.node.tryFindChild("Resource")) {
    throw refusal("an imported cluster has no handler. Make the call in the app that creates the cluster.");
  }

  const cluster = construct as Cluster;
  const stack = Stack.of(cluster);
  const resource = find(cluster, "Resource/Resource/Default", "Custom::AWSCDK-EKS-Cluster");
  const provider = stack.node.tryFindChild(PROVIDER);
  if (!NestedStack.isNestedStack(provider)) {
    throw moved(`the nested stack ${PROVIDER}`);
  }
  const lambda = (path: string): CfnFunction => find(provider, `${path}/Resource`, "AWS::Lambda::Function") as CfnFunction;
  const handler = (id: string): Handler => ({ resource: lambda(id), function: provider.node.findChild(id) as IFunction });
  const name = cluster["physicalName"];
  return {
    cluster,
    resource,
    provider,
    onEvent: handler("OnEventHandler"),
    isComplete: handler("IsCompleteHandler"),
    waiter: find(provider, "Provider/waiter-state-machine/Resource", "AWS::StepFunctions::StateMachine"),
    frameworkIsComplete: lambda("Provider/framework-isComplete"),
    frameworkOnTimeout: lambda("Provider/framework-onTimeout"),
    name: stack.resolve(name) === undefined ? undefined : name,
  };
}

export function resourceAt(scope: IConstruct, path: string, type: string): CfnResource | undefined {
  const ids = path.split("/").filter(Boolean);
  const found = ids.reduce<IConstruct | undefined>((at, id) => at?.node.tryFindChild(id), scope);
  return found && isA(found, type) ? found : undefined;
}

/** Every resource of a type in the app. */
export function resourcesOf<T extends CfnResource>(scope: IConstruct, type: string): T[] {
  return scope.node.root.node.findAll().filter((construct): construct is T => isA(construct, type));
}

function isA(construct: IConstruct, type: string): construct is CfnResource {
  return CfnResource.isCfnResource(construct) && construct.cfnResourceType === type;
}

/**
 * A property as an escape hatch or the construct has set it. It is not resolved, because that
 * would freeze lazy values, such as a launch template's tags, before the app has finished them.
 */
export function declared(resource: CfnResource, ...path: string[]): unknown {
  // Generated classes hold their properties with a small first letter.
  const child = (at: unknown, key: string): unknown => Object(at)[key] ?? Object(at)[key[0].toLowerCase() + key.slice(1)];
  return path.reduce(child, resource["rawOverrides"].Properties) ?? path.reduce(child, resource["cfnProperties"]);
}

export function rootOf(stack: Stack): Stack {
  return stack.nestedStackParent ? rootOf(stack.nestedStackParent) : stack;
}

/** Runs at synthesis, when the app is whole and the CDK's own aspects have changed the resource. */
export function atSynthesis(resource: CfnResource, visit: () => void): void {
  // A CDK without priorities ignores this one, and runs a construct's own aspects last anyway.
  const aspects: { add(aspect: IAspect, options: { priority: number }): void } = Aspects.of(resource);
  aspects.add({ visit: (node) => node === resource && visit() }, { priority: 900 });
}
