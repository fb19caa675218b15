import type { ClusterConfig } from "./config";

/** Allows one harmful change. A refusal prints the entry that it needs. */
export type Confirmation =
  | `replace:${string}`
  | `delete:${string}`
  | `downgrade:${string}`
  | `force-upgrade:${string}`
  | `disable-auto-mode:${string}`
  | `api-only-auth:${string}`;

/** What cfn-eks can do beyond the CDK's own props. */
export interface CfnEksOptions {
  /** The harmful changes that this deployment may make. A refusal prints the entry that it needs. */
  readonly confirm?: readonly Confirmation[];
  /** Changing this value makes a deployment repair drift in every declared setting. */
  readonly reconcile?: string | number;
  /** CIDRs that may reach the private endpoint: one tcp/443 rule each on the cluster security group. */
  readonly privateAccessCidrs?: readonly string[];
  /** EKS settings that your version of the CDK has no prop for. They are merged into the CDK's own. */
  readonly config?: ClusterConfig;
  /**
   * The hours that one deployment's changes to the cluster may take. More hours count from the next deployment on.
   *
   * @default 1
   */
  readonly hours?: number;
  /**
   * Upgrades the cluster's managed node groups after its last version hop, which restarts their pods.
   * Groups with a custom AMI or a pinned release are skipped, with a warning.
   *
   * @default false
   */
  readonly nodegroupsFollow?: boolean;
}
