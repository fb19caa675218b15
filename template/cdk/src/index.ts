import type { IConstruct } from "constructs";
import { checkEndpoints } from "./endpoints";
import { grantClusterCalls, grantStackReads } from "./grants";
import { addHours } from "./hours";
import { findInternals } from "./internals";
import { makeNodegroupsFollow } from "./nodegroups";
import type { CfnEksOptions } from "./options";
import { setProperties } from "./properties";
import { pollOften, swapHandlers } from "./swap";

export * from "./config";
export * from "./options";

/**
 * Puts cfn-eks behind a cluster and its Fargate profiles, in place of the CDK's handler.
 * Without options, the cluster's own resource stays as it is. Deploy this call alone first.
 *
 * @param cluster A `Cluster` or `FargateCluster` from `aws-cdk-lib/aws-eks`. The type is wider, so
 * that an `ICluster` needs no cast and anything else gets an error that says what to do.
 */
export function useCfnEks(cluster: IConstruct, options: CfnEksOptions = {}): void {
  const internals = findInternals(cluster);
  setProperties(internals, options);
  swapHandlers(internals);
  pollOften(internals);
  grantStackReads(internals);
  grantClusterCalls(internals, options);
  checkEndpoints(internals);
  addHours(internals, options.hours ?? 1);
  if (options.nodegroupsFollow) {
    makeNodegroupsFollow(internals);
  }
}

/** The entry for Python, Java, .NET and Go, to which jsii gives classes but no functions. */
// eslint-disable-next-line @typescript-eslint/no-extraneous-class
export class CfnEks {
  /**
   * Puts cfn-eks behind a cluster and its Fargate profiles, in place of the CDK's handler.
   * Without options, the cluster's own resource stays as it is. Deploy this call alone first.
   *
   * @param cluster A `Cluster` or `FargateCluster` from the CDK's `aws-eks` module.
   */
  public static use(cluster: IConstruct, options?: CfnEksOptions): void {
    useCfnEks(cluster, options);
  }

  private constructor() {}
}
