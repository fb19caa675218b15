// Every shape has a name, because jsii cannot give an anonymous one to other languages.

/** Fields of EKS's CreateCluster request, under their API names. */
export interface ClusterConfig {
  /** Auto Mode is this, `storageConfig` and `elasticLoadBalancing`, all on or all off. */
  readonly computeConfig?: ComputeConfig;
  readonly storageConfig?: StorageConfig;
  readonly kubernetesNetworkConfig?: KubernetesNetworkConfig;
  readonly resourcesVpcConfig?: ResourcesVpcConfig;
  readonly upgradePolicy?: UpgradePolicy;
  readonly zonalShiftConfig?: Toggle;
  readonly kubeApiServerConfig?: KubeApiServerConfig;
  readonly kubeSchedulerConfig?: KubeSchedulerConfig;
  readonly kubeControllerManagerConfig?: KubeControllerManagerConfig;
  readonly outpostConfig?: OutpostConfig;
  /** For a CDK without the props `authenticationMode` and `bootstrapClusterCreatorAdminPermissions`. */
  readonly accessConfig?: AccessConfig;
  /** For a CDK without the prop of this name. */
  readonly bootstrapSelfManagedAddons?: boolean;
  /** For a CDK without the prop `controlPlaneScalingTier`. */
  readonly controlPlaneScalingConfig?: ControlPlaneScalingConfig;
  /** For a CDK without the prop of this name. */
  readonly deletionProtection?: boolean;
  /** For a CDK without the props `remoteNodeNetworks` and `remotePodNetworks`. */
  readonly remoteNetworkConfig?: RemoteNetworkConfig;
}

export interface Toggle {
  readonly enabled: boolean;
}

export interface ComputeConfig {
  readonly enabled: boolean;
  readonly nodePools?: readonly string[];
  readonly nodeRoleArn?: string;
}

export interface StorageConfig {
  readonly blockStorage: Toggle;
}

export interface KubernetesNetworkConfig {
  readonly elasticLoadBalancing: ElasticLoadBalancing;
}

export interface ElasticLoadBalancing {
  readonly enabled: boolean;
  readonly gatewayApi?: GatewayApi;
}

export interface GatewayApi {
  readonly crds: GatewayApiCrds;
}

export interface GatewayApiCrds {
  readonly managed: boolean;
}

export interface ResourcesVpcConfig {
  /** `AWS_MANAGED`, `CUSTOMER_ROUTED` or `CUSTOMER_ISOLATED`. */
  readonly controlPlaneEgressMode: "AWS_MANAGED" | "CUSTOMER_ROUTED" | "CUSTOMER_ISOLATED";
}

export interface UpgradePolicy {
  /** `STANDARD` or `EXTENDED`. */
  readonly supportType: "STANDARD" | "EXTENDED";
}

export interface KubeApiServerConfig {
  readonly eventTtl?: string;
  readonly serviceNodePortRange?: ServiceNodePortRange;
}

export interface ServiceNodePortRange {
  readonly minPort?: number;
  readonly maxPort?: number;
}

export interface KubeSchedulerConfig {
  readonly nodeResourcesFit: NodeResourcesFit;
}

export interface NodeResourcesFit {
  readonly scoringStrategy: ScoringStrategy;
}

export interface ScoringStrategy {
  /** `LeastAllocated` or `MostAllocated`. */
  readonly type?: "LeastAllocated" | "MostAllocated";
  readonly resources?: readonly ResourceWeight[];
}

export interface ResourceWeight {
  readonly name: string;
  readonly weight: number;
}

export interface KubeControllerManagerConfig {
  readonly horizontalPodAutoscalerControllerConfig?: HorizontalPodAutoscalerControllerConfig;
  readonly podGcControllerConfig?: PodGcControllerConfig;
}

export interface HorizontalPodAutoscalerControllerConfig {
  readonly horizontalPodAutoscalerSyncPeriod: string;
}

export interface PodGcControllerConfig {
  readonly terminatedPodGcThreshold: number;
}

export interface OutpostConfig {
  readonly outpostArns: readonly string[];
  readonly controlPlaneInstanceType: string;
  readonly controlPlanePlacement?: ControlPlanePlacement;
  readonly etcdInstanceType?: string;
  readonly etcdPlacement?: EtcdPlacement;
}

export interface ControlPlanePlacement {
  readonly groupName?: string;
  /** `host` or `rack`. */
  readonly spreadLevel?: "host" | "rack";
}

export interface EtcdPlacement {
  /** `host` or `rack`. */
  readonly spreadLevel?: "host" | "rack";
}

export interface AccessConfig {
  /** `CONFIG_MAP`, `API_AND_CONFIG_MAP` or `API`. */
  readonly authenticationMode?: "CONFIG_MAP" | "API_AND_CONFIG_MAP" | "API";
  readonly bootstrapClusterCreatorAdminPermissions?: boolean;
}

export interface ControlPlaneScalingConfig {
  /** `standard`, `tier-xl`, `tier-2xl`, `tier-4xl` or `tier-8xl`. */
  readonly tier: "standard" | "tier-xl" | "tier-2xl" | "tier-4xl" | "tier-8xl";
}

export interface RemoteNetworkConfig {
  readonly remoteNodeNetworks: readonly RemoteNetwork[];
  readonly remotePodNetworks?: readonly RemoteNetwork[];
}

export interface RemoteNetwork {
  readonly cidrs: readonly string[];
}
