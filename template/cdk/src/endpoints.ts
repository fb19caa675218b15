import { Annotations, Stack } from "aws-cdk-lib";
import type { CfnRoute, CfnVPCEndpoint, ISubnet } from "aws-cdk-lib/aws-ec2";
import type { CfnFunction } from "aws-cdk-lib/aws-lambda";
import { atSynthesis, resourceAt, resourcesOf, type Internals } from "./internals";

/** What the handler calls, and then the provider framework, which answers CloudFormation through S3. */
const SERVICES = ["cloudformation", "ec2", "eks", "sts", "lambda", "states", "s3"];

/** Names the VPC endpoints that the functions lack, if they run in subnets without a route out. */
export function checkEndpoints({ cluster, resource, onEvent }: Internals): void {
  const { vpc } = cluster;
  const placement = onEvent.resource.vpcConfig as CfnFunction.VpcConfigProperty | undefined;
  if (!placement) {
    return;
  }
  atSynthesis(resource, () => {
    const routes = resourcesOf<CfnRoute>(cluster, "AWS::EC2::Route").filter((route) => route.destinationCidrBlock === "0.0.0.0/0");
    // Of an imported subnet, the app knows only the type.
    const cutOff = (subnet: ISubnet): boolean =>
      resourceAt(subnet, "RouteTable", "AWS::EC2::RouteTable")
        ? !routes.some((route) => route.routeTableId === subnet.routeTable.routeTableId)
        : vpc.isolatedSubnets.includes(subnet);
    if (![...vpc.privateSubnets, ...vpc.isolatedSubnets].some((subnet) => placement.subnetIds?.includes(subnet.subnetId) && cutOff(subnet))) {
      return;
    }

    const declared = resourcesOf<CfnVPCEndpoint>(cluster, "AWS::EC2::VPCEndpoint")
      .filter((endpoint) => endpoint.vpcId === vpc.vpcId)
      .map((endpoint) => JSON.stringify(Stack.of(endpoint).resolve(endpoint.serviceName)));
    const missing = SERVICES.filter((service) => !declared.some((name) => name.includes(`.${service}"`)));
    if (missing.length > 0) {
      Annotations.of(cluster).addWarningV2(
        "cfn-eks:endpoints",
        "The cluster's handler runs in subnets without a route out. Unless it has a proxy, it needs VPC endpoints " +
          `that this app does not declare: ${missing.join(", ")}. Make sure that they exist before you change the cluster.`,
      );
    }
  });
}
