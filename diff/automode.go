package diff

import (
	"time"

	"github.com/cfn-eks/cfn-eks/diff/leaf"
)

const (
	pCompute   = "Config.computeConfig.enabled"
	pPools     = "Config.computeConfig.nodePools"
	pNodeRole  = "Config.computeConfig.nodeRoleArn"
	pStorage   = "Config.storageConfig.blockStorage.enabled"
	pBalancing = "Config.kubernetesNetworkConfig.elasticLoadBalancing.enabled"
	pGateway   = "Config.kubernetesNetworkConfig.elasticLoadBalancing.gatewayApi.crds.managed"

	autoModeSince = 29 // the minor version that brought it
)

func autoModeRule() *rule {
	on := isOn(pCompute)
	r := &rule{
		typ: AutoMode, typical: 5 * time.Minute,
		check: checkAutoMode, checkVersion: checkAutoModeVersion, after: autoModeAfter, harm: endsAutoMode, creation: createAutoMode,
		fields: []field{
			offByDefault(pCompute), offByDefault(pStorage), offByDefault(pBalancing),
			{path: pPools, kind: leaf.Set(leaf.Text), when: on},
			{path: pNodeRole, kind: leaf.Text, when: func(v Values) bool { return on(v) && v[pPools] != "" }},
			{path: pGateway, kind: leaf.Boolean, def: "false", when: on, sparse: true},
		},
	}
	for i := range r.fields {
		r.fields[i].decisive = true
	}
	return r
}

func createAutoMode(_ *rule, want, send Values) {
	if !want.on(pCompute) {
		// Off is the default, and EKS may refuse some of the three without the others.
		delete(send, pCompute)
		delete(send, pStorage)
		delete(send, pBalancing)
	} else if send[pAddons] == "" {
		// EKS refuses Auto Mode beside the add-ons that it installs by default (terraform-provider-aws#40483).
		send[pAddons] = "false"
	}
}

func checkAutoModeVersion(p *planner) {
	if p.want.on(pCompute) {
		p.needVersion(autoModeSince, pCompute, "Auto Mode needs")
	}
}

func checkAutoMode(p *planner) {
	want := p.want
	if want[pStorage] != want[pCompute] || want[pBalancing] != want[pCompute] {
		p.refuse(Illegal, pCompute, "Auto Mode is three settings: give %s and %s the same value as this one", Short(pStorage), Short(pBalancing))
		return
	}
	if harm := endsAutoMode(p.live, want); harm != "" && !p.confirmed(confirmAutoMode, p.Name) {
		p.refuse(NeedsConfirm, pCompute, "leave Auto Mode on: turning it off would %s", harm)
	}
	if !want.on(pCompute) {
		return
	}
	checkAutoModeVersion(p)
	p.needAccessEntries(pCompute, "Auto Mode needs")
	switch live := p.live[pNodeRole]; {
	case want[pPools] != "" && want[pNodeRole] == "":
		p.refuse(Illegal, pNodeRole, "is required with nodePools")
	case want[pPools] == "" && p.New.Values[pNodeRole] != "":
		p.refuse(Illegal, pNodeRole, "needs nodePools: add them, or remove the role")
	case want[pPools] != "" && p.live[pPools] != "" && p.live.on(pCompute) && live != want[pNodeRole]:
		p.refuse(Illegal, pNodeRole, "EKS cannot change the role while node pools use it: "+
			"declare %s, or remove pools and role in one deployment and add them in the next", live)
	}
	if p.creating && p.New.Values.on(pAddons) {
		p.refuse(Illegal, pAddons, "must be false or absent when a cluster is created with Auto Mode")
	}
}

func autoModeAfter(p *planner) []Type {
	return append(afterAccessEntries(p), afterVersion(autoModeSince)(p)...)
}

func endsAutoMode(live, want Values) string {
	if live.on(pCompute) && !want.on(pCompute) {
		return "terminate Auto Mode's instances and delete its load balancers"
	}
	return ""
}
