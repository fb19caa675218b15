/** Allows one harmful change. A refusal prints the line that it needs. */
export type Confirmation =
  | `replace:${string}`
  | `downgrade:${string}`
  | `disable-auto-mode:${string}`
  | `api-only-auth:${string}`;

export interface CfnEksOptions {
  /** The harmful changes that this deployment may make. */
  readonly confirm?: readonly Confirmation[];
  /** Changing this value makes a deployment repair drift in every declared setting. */
  readonly reconcile?: string | number;
  /** CIDRs that may reach the private endpoint: one tcp/443 rule each on the cluster security group. */
  readonly privateAccessCidrs?: readonly string[];
  /** EKS settings that the CDK has no prop for. They are merged into the CDK's own. */
  readonly config?: ClusterConfig;
}

/** Fields of EKS's CreateCluster request, under their API names. */
export interface ClusterConfig {
  /** Auto Mode is this, `storageConfig` and `elasticLoadBalancing`, all on or all off. */
  readonly computeConfig?: {
    readonly enabled: boolean;
    readonly nodePools?: readonly string[];
    readonly nodeRoleArn?: string;
  };
  readonly storageConfig?: { readonly blockStorage: { readonly enabled: boolean } };
  readonly kubernetesNetworkConfig?: {
    readonly elasticLoadBalancing: {
      readonly enabled: boolean;
      readonly gatewayApi?: { readonly crds: { readonly managed: boolean } };
    };
  };
  readonly resourcesVpcConfig?: { readonly controlPlaneEgressMode: "AWS_MANAGED" | "CUSTOMER_ROUTED" };
  readonly upgradePolicy?: { readonly supportType: "STANDARD" | "EXTENDED" };
  readonly zonalShiftConfig?: { readonly enabled: boolean };
  readonly kubeApiServerConfig?: {
    readonly eventTtl?: string;
    readonly serviceNodePortRange?: { readonly minPort?: number; readonly maxPort?: number };
  };
  readonly kubeSchedulerConfig?: {
    readonly nodeResourcesFit: {
      readonly scoringStrategy: {
        readonly type?: "LeastAllocated" | "MostAllocated";
        readonly resources?: readonly { readonly name: string; readonly weight: number }[];
      };
    };
  };
  readonly kubeControllerManagerConfig?: {
    readonly horizontalPodAutoscalerControllerConfig?: { readonly horizontalPodAutoscalerSyncPeriod: string };
    readonly podGcControllerConfig?: { readonly terminatedPodGcThreshold: number };
  };
  readonly outpostConfig?: {
    readonly outpostArns: readonly string[];
    readonly controlPlaneInstanceType: string;
    readonly controlPlanePlacement?: { readonly groupName?: string; readonly spreadLevel?: "host" | "rack" };
    readonly etcdInstanceType?: string;
    readonly etcdPlacement?: { readonly spreadLevel?: "host" | "rack" };
  };
}
