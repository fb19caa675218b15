package sim

import (
	"bytes"
	"encoding/base64"
	"encoding/pem"
	"strings"
	"time"
)

func (s *Sim) describeCluster(r *request, c *cluster) (any, *apiError) {
	shown, status := c.Cluster, c.status
	if r.stale && status == "CREATING" {
		return nil, noCluster(c.Name)
	}
	if status == "DELETING" && (r.stale || s.now.Sub(c.deleted) < statusLag) {
		status = "ACTIVE" // Terraform's provider tolerates this
	}
	if c.previous != nil && (r.stale || s.switched("StaleReads", s.now.Before(c.staleUntil))) {
		shown.Settings = c.previous.Settings
	} else if w := c.running(); w != nil && s.switched("ShowEarly", s.ShowEarly) {
		shown = clone(shown)
		w.apply(&shown)
	}
	if w := c.running(); w != nil && !r.stale && s.now.Sub(w.Start) >= statusLag {
		if durations[w.Type] > time.Minute || !s.switched("QuickUpdatesHide", s.QuickUpdatesHide) {
			status = "UPDATING"
		}
	}
	return s.describe(c, shown, status), nil
}

// description is a cluster as EKS returns it.
type description struct {
	Cluster
	ARN       string  `json:"arn"`
	Status    string  `json:"status"`
	Created   float64 `json:"createdAt"`
	Endpoint  string  `json:"endpoint,omitempty"`
	Health    object  `json:"health,omitempty"`
	Identity  object  `json:"identity,omitempty"`
	Authority object  `json:"certificateAuthority,omitempty"`
}

func (s *Sim) describe(c *cluster, shown Cluster, status string) object {
	out := description{Cluster: shown, ARN: c.arn, Status: status, Created: epoch(c.created)}
	if status == "FAILED" {
		out.Health = health(c, "InternalFailure", "The control plane could not be started")
	} else if len(c.Encryption) > 0 && s.findKey(c.Encryption[0].Provider.Key).State == "PendingDeletion" {
		out.Health = health(c, "KmsKeyMarkedForDeletion", "The cluster's key is pending deletion")
	}
	if status != "CREATING" && status != "FAILED" {
		id := strings.ToUpper(strings.ReplaceAll(c.id, "-", ""))
		// Names under .example cannot lead anywhere. Dual-stack endpoints have a domain of their own.
		domain := ".eks.example"
		if c.Network.Family == "ipv6" {
			domain = ".api.example"
		}
		out.Endpoint = "https://" + id + ".gr7." + s.Region + domain
		out.Identity = object{"oidc": object{"issuer": "https://oidc.eks." + s.Region + ".example/id/" + id}}
		out.Authority = object{"data": s.certificates(id)}
	}
	return object{"cluster": out}
}

func health(c *cluster, code, message string) object {
	return object{"issues": []object{{"code": code, "message": message, "resourceIds": []string{c.Name}}}}
}

func epoch(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

// certificates has the size of an RSA-2048 certificate, or two.
func (s *Sim) certificates(id string) string {
	bundle := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bytes.Repeat([]byte(id), 26)})
	if s.switched("TwoCertificates", s.TwoCertificates) {
		bundle = bytes.Repeat(bundle, 2)
	}
	return base64.StdEncoding.EncodeToString(bundle)
}
