package sim

import (
	"encoding/json"
	"slices"
)

// Settings is what the requests and DescribeCluster have in common. In a request, nil is absent.
type Settings struct {
	Version            string           `json:"version,omitempty"`
	VPC                *VPC             `json:"resourcesVpcConfig,omitempty"`
	Access             *Access          `json:"accessConfig,omitempty"`
	Logging            *Logging         `json:"logging,omitempty"`
	Network            *Network         `json:"kubernetesNetworkConfig,omitempty"`
	Compute            *Compute         `json:"computeConfig,omitempty"`
	Storage            *Storage         `json:"storageConfig,omitempty"`
	Encryption         []Encryption     `json:"encryptionConfig,omitempty"`
	Policy             *Policy          `json:"upgradePolicy,omitempty"`
	ZonalShift         *Switch          `json:"zonalShiftConfig,omitempty"`
	Remote             *Remote          `json:"remoteNetworkConfig,omitempty"`
	DeletionProtection *bool            `json:"deletionProtection,omitempty"`
	Scaling            *Scaling         `json:"controlPlaneScalingConfig,omitempty"`
	APIServer          *APIServer       `json:"kubeApiServerConfig,omitempty"`
	Scheduler          *Scheduler       `json:"kubeSchedulerConfig,omitempty"`
	Controllers        *Controllers     `json:"kubeControllerManagerConfig,omitempty"`
	Outpost            *json.RawMessage `json:"outpostConfig,omitempty"`
}

// Cluster is a cluster's settings and identity.
type Cluster struct {
	Settings
	Name    string            `json:"name"`
	RoleArn string            `json:"roleArn"`
	Tags    map[string]string `json:"tags"`
}

// The parts of Settings, named as in the API.
type (
	// VPC is resourcesVpcConfig.
	VPC struct {
		Subnets      []string `json:"subnetIds"`
		Groups       []string `json:"securityGroupIds"`
		Public       *bool    `json:"endpointPublicAccess"`
		Private      *bool    `json:"endpointPrivateAccess"`
		Cidrs        []string `json:"publicAccessCidrs"`
		Egress       string   `json:"controlPlaneEgressMode,omitempty"`
		ID           string   `json:"vpcId,omitempty"`
		ClusterGroup string   `json:"clusterSecurityGroupId,omitempty"`
	}
	// Access is accessConfig.
	Access struct {
		Mode         string `json:"authenticationMode,omitempty"`
		CreatorAdmin *bool  `json:"bootstrapClusterCreatorAdminPermissions,omitempty"`
	}
	// Logging is logging.
	Logging struct {
		Groups []LogGroup `json:"clusterLogging"`
	}
	// LogGroup switches some log types.
	LogGroup struct {
		Types   []string `json:"types"`
		Enabled *bool    `json:"enabled"`
	}
	// Network is kubernetesNetworkConfig.
	Network struct {
		Family      string     `json:"ipFamily,omitempty"`
		ServiceCidr string     `json:"serviceIpv4Cidr,omitempty"`
		Balancing   *Balancing `json:"elasticLoadBalancing,omitempty"`
	}
	// Balancing is elasticLoadBalancing.
	Balancing struct {
		Switch
		Gateway *struct {
			Crds struct {
				Managed bool `json:"managed"`
			} `json:"crds"`
		} `json:"gatewayApi,omitempty"`
	}
	// Compute is computeConfig.
	Compute struct {
		Switch
		Pools    []string `json:"nodePools"`
		NodeRole string   `json:"nodeRoleArn,omitempty"`
	}
	// Storage is storageConfig.
	Storage struct {
		Block *Switch `json:"blockStorage"`
	}
	// Switch is anything that is just on or off.
	Switch struct {
		Enabled *bool `json:"enabled"`
	}
	// Encryption is an entry of encryptionConfig.
	Encryption struct {
		Resources []string `json:"resources"`
		Provider  struct {
			Key string `json:"keyArn"`
		} `json:"provider"`
	}
	// Policy is upgradePolicy.
	Policy struct {
		Support string `json:"supportType"`
	}
	// Remote is remoteNetworkConfig.
	Remote struct {
		Nodes []Cidrs `json:"remoteNodeNetworks"`
		Pods  []Cidrs `json:"remotePodNetworks"`
	}
	// Cidrs is one remote network.
	Cidrs struct {
		Cidrs []string `json:"cidrs"`
	}
	// Scaling is controlPlaneScalingConfig.
	Scaling struct {
		Tier string `json:"tier"`
	}
	// APIServer is kubeApiServerConfig.
	APIServer struct {
		EventTTL string `json:"eventTtl,omitempty"`
		Ports    struct {
			Min int `json:"minPort,omitempty"`
			Max int `json:"maxPort,omitempty"`
		} `json:"serviceNodePortRange"`
	}
	// Scheduler is kubeSchedulerConfig.
	Scheduler struct {
		Fit struct {
			Scoring struct {
				Type      string `json:"type,omitempty"`
				Resources []struct {
					Name   string `json:"name"`
					Weight int    `json:"weight"`
				} `json:"resources,omitempty"`
			} `json:"scoringStrategy"`
		} `json:"nodeResourcesFit"`
	}
	// Controllers is kubeControllerManagerConfig.
	Controllers struct {
		Autoscaler struct {
			SyncPeriod string `json:"horizontalPodAutoscalerSyncPeriod,omitempty"`
		} `json:"horizontalPodAutoscalerControllerConfig"`
		PodGC struct {
			Threshold int `json:"terminatedPodGcThreshold,omitempty"`
		} `json:"podGcControllerConfig"`
	}
)

func on(flag *bool) bool { return flag != nil && *flag }

func (s *Switch) on() bool { return s != nil && on(s.Enabled) }

func (c *Settings) autoMode() bool { return c.Compute != nil && c.Compute.on() }

func (c *Settings) hasComponents() bool {
	return c.APIServer != nil || c.Scheduler != nil || c.Controllers != nil
}

// Logs lists the log types that are on.
func (c Settings) Logs() (enabled []string) {
	for _, g := range c.Logging.Groups {
		if on(g.Enabled) {
			enabled = append(enabled, g.Types...)
		}
	}
	return enabled
}

// overlay writes over into what from has set: the types here encode and decode without fail.
func overlay(into, from any) {
	encoded, _ := json.Marshal(from)
	_ = json.Unmarshal(encoded, into)
}

func clone[T any](v T) (copied T) {
	overlay(&copied, v)
	return copied
}

func sorted(items []string) []string {
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(items)))...)
}
