package sim

import (
	"cmp"
	"time"
)

// Outcome is how work ends.
type Outcome string

// The outcomes. NoEffect is reported as Successful but changes nothing.
const (
	Successful Outcome = "Successful"
	Failed     Outcome = "Failed"
	Cancelled  Outcome = "Cancelled"
	NoEffect   Outcome = "NoEffect"
)

// Work is something that EKS accepted and takes time over: an update, a creation or a deletion.
type Work struct {
	ID       string
	Cluster  string
	Type     string // the update type, or the call
	Target   string // the version, authentication mode or profile; for a node group, its name and version
	Start    time.Time
	Duration time.Duration
	Outcome  Outcome
	Ended    bool
	Force    bool // was sent; not yet set for OnStart

	params []param
	apply  func(*Cluster)
	finish func()
}

// End is when the work ends.
func (w *Work) End() time.Time { return w.Start.Add(w.Duration) }

// status is that of what the work has created.
func (w *Work) status(failed string) string {
	if w.Outcome == Successful {
		return "ACTIVE"
	}
	return failed
}

// Durations lie within the reported ranges, or are guesses where there are none.
// They are not round, so that they do not flatter a waiter's interval.
var durations = map[string]time.Duration{
	"CreateCluster":                     10*time.Minute + 47*time.Second,
	"DeleteCluster":                     5*time.Minute + 33*time.Second,
	"CreateFargateProfile":              2*time.Minute + 8*time.Second,
	"DeleteFargateProfile":              time.Minute + 54*time.Second,
	"VersionUpdate":                     14*time.Minute + 26*time.Second,
	"UpdateNodegroupVersion":            12*time.Minute + 41*time.Second,
	"VersionRollback":                   11*time.Minute + 2*time.Second,
	"LoggingUpdate":                     31 * time.Second,
	"EndpointAccessUpdate":              6*time.Minute + 13*time.Second,
	"VpcConfigUpdate":                   8*time.Minute + 4*time.Second,
	"ControlPlaneEgressUpdate":          7*time.Minute + 39*time.Second,
	"ControlPlaneComponentConfigUpdate": 4*time.Minute + 51*time.Second,
	"AssociateEncryptionConfig":         29*time.Minute + 17*time.Second,
	"AccessConfigUpdate":                47 * time.Second,
	"UpgradePolicyUpdate":               12 * time.Second,
	"ZonalShiftConfigUpdate":            16 * time.Second,
	"DeletionProtectionUpdate":          14 * time.Second,
	"AutoModeUpdate":                    4*time.Minute + 22*time.Second,
	"RemoteNetworkConfigUpdate":         5*time.Minute + 6*time.Second,
	"ControlPlaneScalingConfigUpdate":   7*time.Minute + 58*time.Second,
}

func (s *Sim) begin(c *cluster, typ, target string, finish func(*Work)) *Work {
	w := &Work{ID: s.newID(), Cluster: c.Name, Type: typ, Target: target, Start: s.now, Outcome: Successful}
	w.Duration = cmp.Or(s.Pace, durations[typ])
	w.finish = func() { finish(w) }
	if s.OnStart != nil {
		s.OnStart(w)
	}
	s.work = append(s.work, w)
	return w
}

// Work lists all that EKS has accepted, oldest first.
func (s *Sim) Work() []Work {
	defer s.lock()()
	all := make([]Work, len(s.work))
	for i, w := range s.work {
		all[i] = *w
	}
	return all
}
