import { CfnResource, Stack } from "aws-cdk-lib";
import type { Construct } from "constructs";
import type { Internals } from "./internals";

/** More is likely to be minutes. It is also what CloudFormation gives a native cluster. */
const MOST_HOURS = 36;

/** Puts a chain of extra hours before the cluster, which has one hour itself. */
export function addHours({ cluster, resource }: Internals, hours: number): void {
  if (!Number.isInteger(hours) || hours < 1 || hours > MOST_HOURS) {
    throw new Error(`hours must be a whole number from 1 to ${MOST_HOURS}, not ${hours}.`);
  }
  let last: ExtraHour | undefined;
  for (let hour = 1; hour < hours; hour++) {
    last = new ExtraHour(cluster, `CfnEksHour${hour}`, resource, last);
  }
  if (last) {
    resource.node.addDependency(last);
  }
}

interface Declaration {
  readonly Properties: object;
  readonly DependsOn?: string | string[];
  readonly Condition?: string;
}

class ExtraHour extends CfnResource {
  constructor(
    scope: Construct,
    id: string,
    private readonly cluster: CfnResource,
    private readonly previous: ExtraHour | undefined,
  ) {
    super(scope, id, { type: "Custom::EKSExtraHour" });
  }

  /**
   * The CDK renders a resource through this method. Only the cluster's rendering has its escape
   * hatches and all its dependencies, and copying it by overrides would lose the empty maps.
   */
  public _toCloudFormation(): object {
    const stack = Stack.of(this);
    const rendered = (this.cluster as unknown as { _toCloudFormation(): object })._toCloudFormation();
    const [cluster] = Object.values<Declaration>(stack.resolve(rendered).Resources);
    const links = this.node.scope?.node.children.filter((child) => child instanceof ExtraHour).map((link) => stack.resolve(link.logicalId));
    const dependencies = [cluster.DependsOn ?? []].flat().filter((id) => !links?.includes(id));
    const declaration = {
      Type: this.cfnResourceType,
      Properties: { ...cluster.Properties, Cluster: this.cluster.logicalId },
      DependsOn: this.previous ? [this.previous.logicalId] : dependencies,
      Condition: cluster.Condition,
      // It holds nothing, and after going back, the CDK's handler would get its Delete and fail on the type.
      DeletionPolicy: "Retain",
      UpdateReplacePolicy: "Retain",
      Metadata: this.cfnOptions.metadata,
    };
    return { Resources: { [this.logicalId]: declaration } };
  }
}
