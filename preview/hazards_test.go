package preview

import (
	"slices"
	"strings"
	"testing"
)

func TestHazards(t *testing.T) {
	and := slices.Concat[edits]
	cidrs := func(list string) edits { return edits{"publicAccessCidrs: [", "publicAccessCidrs: " + list + " # "} }
	property := func(line string) edits { return edits{"      Config:", "      " + line + "\n      Config:"} }
	var (
		closed    = edits{"endpointPrivateAccess: true", "endpointPrivateAccess: true\n          endpointPublicAccess: false"}
		protected = edits{"deletionProtection: false", "deletionProtection: true"}
		absent    = edits{"  Cluster:\n", "  Cluster:\n    Condition: HasAdmin\n"}
		nested    = func(url string) edits {
			return added("  N: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: " + url + "}}")
		}
		secret = func(cidr string) edits {
			return and(cidrs("!Ref S"), edits{"Parameters:\n", "Parameters:\n  S: {Type: String, NoEcho: true, Default: " + cidr + "}\n"})
		}
	)
	for name, c := range map[string]struct {
		old, new edits
		codes    string
	}{
		"the endpoint opens":           {closed, nil, "opens-endpoint"},
		"the CIDRs are removed":        {nil, edits{"publicAccessCidrs:", "# "}, "opens-endpoint"},
		"a CIDR is added":              {cidrs("[8.0.0.0/24]"), cidrs("[8.0.0.0/24, 9.0.0.0/24]"), "opens-endpoint"},
		"a secret CIDR widens":         {secret("8.0.0.0/24"), secret("8.0.0.0/8"), "opens-endpoint"},
		"a CIDR that is not known":     {nil, cidrs("!ImportValue x"), "opens-endpoint narrows-access unknown"},
		"from everywhere to not known": {cidrs("[0.0.0.0/0]"), cidrs("!ImportValue x"), "narrows-access unknown"},
		"a new cluster that is open":   {absent, cidrs("[0.0.0.0/1, 128.0.0.0/1]"), "opens-endpoint"},
		"a CIDR narrows":               {cidrs("[8.0.0.0/16]"), cidrs("[8.0.0.0/24]"), "narrows-access"},
		"the endpoint closes":          {nil, closed, "narrows-access"},
		"private access ends":          {nil, edits{"endpointPrivateAccess: true", ""}, "narrows-access"},
		"a private CIDR is revoked":    {property("PrivateAccessCidrs: [10.1.0.0/16]"), nil, "narrows-access"},
		"aws-auth ends":                {nil, edits{"API_AND_CONFIG_MAP", "API"}, "ends-aws-auth one-way"},
		"protection ends":              {protected, nil, "drops-protection"},
		"Retain is removed":            {edits{"  Cluster:\n", "  Cluster:\n    DeletionPolicy: Retain\n"}, nil, "drops-protection"},
		"a log stops":                  {nil, edits{"[api]", "[audit]"}, "stops-logs"},
		"an upgrade":                   {nil, edits{`"1.33"`, `"1.34"`}, "one-way"},
		"too little time":              {nil, and(closed, property("ServiceTimeout: 60")), "narrows-access too-long"},
		"just the time allowed":        {nil, and(closed, property("ServiceTimeout: 360")), "narrows-access too-long"},
		"a role that is not known":     {nil, edits{"!GetAtt ClusterRole.Arn", "!ImportValue role"}, "unknown"},
		"a template that is missing":   {nested("https://a"), nested("https://b"), "unknown"},

		"a range is split in two":     {cidrs("[8.0.0.0/23]"), cidrs("[8.0.0.0/24, 8.0.1.0/24]"), ""},
		"a private CIDR widens":       {property("PrivateAccessCidrs: [10.1.0.0/16]"), property("PrivateAccessCidrs: [10.0.0.0/8]"), ""},
		"CIDRs change while closed":   {closed, and(closed, cidrs("[0.0.0.0/0]")), ""},
		"a new cluster that is not":   {absent, nil, ""},
		"more logs, groups, and care": {nil, and(protected, edits{"[api]", "[api, audit]", "[!Ref BlueGroup]", "[!Ref BlueGroup, sg-1]"}), ""},
		"an unchanged import":         {cidrs("!ImportValue x"), and(protected, cidrs("!ImportValue x")), ""},
		"an unchanged nested stack":   {nested("https://a"), nested("https://a"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report, text := mustCompare(t, c.old, c.new)
			var codes []string
			for _, code := range HazardCodes {
				if report.Has(code) {
					codes = append(codes, string(code))
				}
			}
			if got := strings.Join(codes, " "); got != c.codes || report.Verdict == Refused {
				t.Errorf("%s: %s", got, text)
			}
		})
	}
}
