package diff

import (
	"maps"
	"slices"
)

// checkBlanks refuses a blank value, such as an unset parameter gives, whose default would loosen the cluster.
func (p *planner) checkBlanks() {
	for _, path := range slices.Sorted(maps.Keys(p.New.blank)) {
		f := p.New.schema.fields[path]
		loosens := p.Live != nil && f.loosened(p.Live.Values, p.want)
		// Blank CIDRs also open an endpoint that is new, or that is being turned on.
		if path == pCidrs && p.want.on(pPublic) && (loosens || p.creating || !p.live.on(pPublic)) {
			p.refuse(Invalid, path, "is blank, which would open the endpoint to the internet: list the CIDRs, or write 0.0.0.0/0 if that is meant")
		} else if loosens {
			p.refuse(Invalid, path, "is blank, and its default would loosen the cluster: write %s to leave it as it is, or %s if that is meant",
				p.Live.Values[path], f.def)
		}
	}
}
