package sim

import (
	"fmt"
	"strconv"
	"strings"
)

// The catalogue is invented: it spans the versions at which EKS's rules change.
const (
	oldestVersion  = 28
	oldestStandard = 33
	newestVersion  = 36
	defaultVersion = "1.35"
)

func minor(version string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(version, "1.")) // what is no version is offered by nobody
	return n
}

func (s *Sim) catalogue() (oldest, standard, newest int) {
	if s.AnyVersion {
		return 10, 10, 99
	}
	return oldestVersion, oldestStandard, newestVersion
}

func (s *Sim) checkOffered(version string) *apiError {
	if oldest, _, newest := s.catalogue(); !strings.HasPrefix(version, "1.") || minor(version) < oldest || minor(version) > newest {
		return invalid("unsupported Kubernetes version %s", version)
	}
	return nil
}

func (s *Sim) extended(version string) bool {
	_, standard, _ := s.catalogue()
	return minor(version) < standard
}

func (s *Sim) describeVersions(r *request) (any, *apiError) {
	var all []object
	for n, _, newest := s.catalogue(); n <= newest; n++ {
		version := fmt.Sprintf("1.%d", n)
		info := object{"clusterVersion": version, "defaultVersion": version == defaultVersion, "versionStatus": "STANDARD_SUPPORT"}
		if s.extended(version) {
			if r.URL.Query().Get("includeAll") != "true" && s.switched("HideExtended", s.HideExtended) {
				continue
			}
			info["versionStatus"] = "EXTENDED_SUPPORT"
		}
		if n >= 31 {
			d, def := componentDefaults(), func(v any) object { return object{"defaultValue": v} }
			info["controlPlaneComponentConfig"] = object{
				"kubeApiServerConfig": object{"eventTtl": def(d.APIServer.EventTTL), "serviceNodePortRange": def(d.APIServer.Ports)},
				"kubeSchedulerConfig": object{"nodeResourcesFit": object{"scoringStrategy": def(d.Scheduler.Fit.Scoring)}},
				"kubeControllerManagerConfig": object{
					"horizontalPodAutoscalerControllerConfig": object{
						"horizontalPodAutoscalerSyncPeriod": def(d.Controllers.Autoscaler.SyncPeriod),
					},
					"podGcControllerConfig": object{"terminatedPodGcThreshold": def(d.Controllers.PodGC.Threshold)},
				},
			}
		}
		all = append(all, info)
	}
	return object{"clusterVersions": all}, nil
}

// The threshold is Kubernetes' own default; the others are the user guide's.
func componentDefaults() Settings {
	d := Settings{APIServer: &APIServer{EventTTL: "60m"}, Scheduler: &Scheduler{}, Controllers: &Controllers{}}
	d.APIServer.Ports.Min, d.APIServer.Ports.Max = 30000, 32767
	d.Scheduler.Fit.Scoring.Type = "LeastAllocated"
	overlay(&d.Scheduler.Fit.Scoring.Resources, []object{{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}})
	d.Controllers.Autoscaler.SyncPeriod, d.Controllers.PodGC.Threshold = "15s", 12500
	return d
}

// setComponents merges field by field. From 1.31, the full effective configuration is reported.
func (c *Cluster) setComponents(given *Settings) {
	merged := Settings{}
	if minor(c.Version) >= 31 {
		merged = componentDefaults()
		for _, layer := range []*Settings{&c.Settings, given} {
			overlay(&merged, Settings{APIServer: layer.APIServer, Scheduler: layer.Scheduler, Controllers: layer.Controllers})
		}
	}
	c.APIServer, c.Scheduler, c.Controllers = merged.APIServer, merged.Scheduler, merged.Controllers
}
