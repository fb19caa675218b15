package sim

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"
)

type param struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func jsonParam(typ string, value any) param {
	text, _ := json.Marshal(value) // it was decoded from JSON
	return param{typ, string(text)}
}

type updateRequest struct {
	Settings
	Token string `json:"clientRequestToken"`
	Force bool   `json:"force"`
}

// change is an update that has been recognised.
type change struct {
	typ, target string
	params      []param
	apply       func(*Cluster)
	noOp        *apiError // the reported answer to no change, where there is one
	illegal     *apiError
}

// update runs the checks that all three update calls share, and starts the work.
func (s *Sim) update(r *request, c *cluster, recognise func(in *Settings) (change, *apiError)) (any, *apiError) {
	var in updateRequest
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if out, err := s.replay(in.Token); out != nil || err != nil {
		return out, err
	}
	ch, err := recognise(&in.Settings)
	switch running := c.running(); {
	case err != nil:
		return nil, err
	case c.status != "ACTIVE":
		return nil, badRequest("Cluster is currently not in Active State, so it cannot be updated")
	case running != nil:
		return nil, inUse("Cannot %s because cluster %s currently has update %s in progress", ch.typ, c.Name, running.ID)
	case s.switched("HiddenBusy", s.now.Before(c.busyUntil)): // containers-roadmap#2677
		return nil, inUse("Cannot %s because cluster %s currently has an update in progress", ch.typ, c.Name)
	case ch.illegal != nil:
		return nil, ch.illegal
	}
	if !in.Force {
		if err := s.checkInsights(c, ch.typ, ch.target); err != nil {
			return nil, err
		}
	}
	after := clone(c.Cluster)
	ch.apply(&after)
	if reflect.DeepEqual(clone(after), clone(c.Cluster)) && (ch.noOp != nil || !s.switched("AcceptNoOps", s.AcceptNoOps)) {
		return nil, cmp.Or(ch.noOp, invalid("The request matches the current configuration"))
	}
	if err := s.check(&after, false); err != nil {
		return nil, err
	}

	w := s.begin(c, ch.typ, ch.target, func(w *Work) {
		if w.Outcome != Successful {
			return
		}
		c.previous, c.staleUntil = new(clone(c.Cluster)), w.End().Add(s.StaleReads)
		ch.apply(&c.Cluster)
		switch w.Type {
		case "VersionUpdate":
			c.upgraded, c.busyUntil = w.End(), w.End().Add(s.HiddenBusy)
		case "VersionRollback":
			c.upgraded = time.Time{}
		}
	})
	w.params, w.apply, w.Force, r.updateID = ch.params, ch.apply, in.Force, w.ID
	c.updates = append(c.updates, w)
	s.tokens[in.Token] = s.describeWork(w, false)
	return s.tokens[in.Token], nil
}

func (s *Sim) updateVersion(r *request, c *cluster) (any, *apiError) {
	return s.update(r, c, func(in *Settings) (change, *apiError) {
		ch := change{typ: "VersionUpdate", target: in.Version, params: []param{{"Version", in.Version}, {"PlatformVersion", "eks.1"}}}
		ch.apply = func(c *Cluster) {
			c.Version = in.Version
			c.setComponents(&Settings{})
		}
		defaults := componentDefaults()
		components := Settings{APIServer: c.APIServer, Scheduler: c.Scheduler, Controllers: c.Controllers}
		custom := c.hasComponents() && !reflect.DeepEqual(defaults, components)
		switch step := minor(in.Version) - minor(c.Version); {
		case step == 1:
			ch.illegal = s.checkSkew(c, in.Version)
		case step != -1:
			ch.illegal = invalid("Unsupported Kubernetes minor version update from %s to %s", c.Version, in.Version)
		case s.now.Sub(c.upgraded) > 7*24*time.Hour || custom && minor(in.Version) < 31:
			ch.illegal = invalid("The cluster is not eligible for a version rollback")
		default: // the same call with a lower version really downgrades
			ch.typ = "VersionRollback"
		}
		return ch, s.checkOffered(in.Version)
	})
}

func (s *Sim) associateEncryption(r *request, c *cluster) (any, *apiError) {
	return s.update(r, c, func(in *Settings) (change, *apiError) {
		keys := s.resolveAliases(in.Encryption)
		ch := change{typ: "AssociateEncryptionConfig", apply: func(c *Cluster) { c.Encryption = keys }}
		if len(keys) != 1 {
			return ch, invalid("encryptionConfig takes one entry")
		}
		if len(c.Encryption) > 0 && c.Encryption[0].Provider != keys[0].Provider {
			ch.illegal = invalid("The cluster has a key already")
		}
		return ch, s.checkKeys(r, in.Encryption)
	})
}

func (s *Sim) reportedType(typ string) string {
	if typ == "ControlPlaneScalingConfigUpdate" && s.switched("OtherTierName", s.OtherTierName) {
		return "ScalingTierConfigUpdate"
	}
	if s.RenameType != nil {
		return s.RenameType(typ)
	}
	return typ
}

func (s *Sim) describeWork(w *Work, ended bool) object {
	out := object{
		"id": w.ID, "type": s.reportedType(w.Type), "status": "InProgress", "createdAt": epoch(w.Start),
		"params": w.params, "errors": []object{},
	}
	switch {
	case !ended:
	case w.Outcome == Failed:
		out["status"] = Failed
		out["errors"] = []object{{"errorCode": "Unknown", "errorMessage": "simulated failure", "resourceIds": []string{w.Cluster}}}
	case w.Outcome == Cancelled:
		out["status"], out["cancellation"] = Cancelled, object{"status": "Successful", "reason": "simulated cancellation"}
	default:
		out["status"] = Successful
	}
	return object{"update": out}
}

// listUpdates gives ids in an order that says nothing (containers-roadmap#1439).
func (s *Sim) listUpdates(r *request, c *cluster) (any, *apiError) {
	var ids []string
	for _, w := range c.updates {
		if !r.stale || s.now.Sub(w.Start) > statusLag {
			ids = append(ids, w.ID)
		}
	}
	return listing(r, "updateIds", sorted(ids)), nil
}

func (s *Sim) describeUpdate(r *request, c *cluster) (any, *apiError) {
	for _, w := range c.updates {
		if w.ID == r.PathValue("id") {
			return s.describeWork(w, w.Ended && !r.stale), nil
		}
	}
	return nil, notFound("No update found for ID: %s", r.PathValue("id"))
}

// AddHistory gives a cluster n updates from long ago.
func (s *Sim) AddHistory(name string, n int) {
	defer s.lock()()
	for c := s.clusters[name]; n > 0; n-- {
		w := &Work{ID: s.newID(), Type: "VendedLogsUpdate", Start: c.created.Add(-time.Hour), Outcome: Successful, Ended: true}
		c.updates = append(c.updates, w)
	}
}
