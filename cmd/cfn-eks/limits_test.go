package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// files writes each text under the name before it, and returns the path of the first.
func files(t testing.TB, pairs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		path := filepath.Join(dir, pairs[i])
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, []byte(pairs[i+1]), 0o644))
	}
	return filepath.Join(dir, pairs[0])
}

// times repeats a text, with each # as its number from 1 and each § as the number before.
func times(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i+1)), "§", fmt.Sprint(i)))
	}
	return b.String()
}

// clusterWith is a resource for a YAML map at an indent of two. More keys of Config go in.
func clusterWith(id, config string) string {
	return "  " + id + ": {Type: Custom::EKSCluster, Properties: {ServiceToken: t, Config: {roleArn: 'arn:aws:iam::111122223333:role/r', " +
		"resourcesVpcConfig: {subnetIds: [subnet-a, subnet-b]}, " + config + "}}}\n"
}

// pair is OLD and NEW.
type pair [2]string

// versions writes a template twice, with 1.33 and then 1.34 for VERSION.
func versions(t testing.TB, text string, others ...string) (p pair) {
	for i, version := range []string{"1.33", "1.34"} {
		p[i] = files(t, append([]string{"t.yaml", strings.ReplaceAll(text, "VERSION", version)}, others...)...)
	}
	return p
}

func tagged(value string) string {
	return "Resources:\n" + clusterWith("C", "version: 'VERSION', tags: {t: "+value+"}")
}

func roleChain(t testing.TB, n int) pair {
	const role = "  R#: {Type: AWS::IAM::Role, Properties: {RoleName: !Sub '${R§}-x'}}\n"
	return versions(t, tagged(fmt.Sprint("!Ref R", n))+"  R0: {Type: AWS::IAM::Role, Properties: {RoleName: vVERSION}}\n"+times(n, role))
}

func manyClusters(t testing.TB, n int) pair {
	return versions(t, "Resources:\n"+times(n, clusterWith("C#", "name: c#, version: 'VERSION'")))
}

func renamedClusters(t testing.TB, n int) pair {
	return versions(t, "Resources:\n"+times(n, clusterWith("C#vVERSION", "version: '1.33'")))
}

func manyParameters(t testing.TB, n int) pair {
	const resource = "  R#: {Type: AWS::IAM::Role, Properties: {Path: !Ref P#}}\n"
	return versions(t, "Parameters:\n"+times(n, "  P#: {Type: String, NoEcho: true, Default: /p#/}\n")+
		tagged("!Select [0, [a"+times(n, ", !Ref P#")+"]]")+times(n, resource))
}

func unknownKeys(t testing.TB, n int) pair {
	return versions(t, "Resources:\n"+clusterWith("C", times(n, "key#: VERSION, ")))
}

// expanding has small inputs that stand for huge ones, and large ones that invite quadratic work.
var expanding = []struct {
	name  string
	write func(testing.TB) pair
	exit  int
	says  string
}{
	{"a chain of replaced roles", func(t testing.TB) pair { return roleChain(t, 2000) }, 0, "R2000, which is itself replaced"},
	{"an assembly that contains itself", func(t testing.TB) pair {
		const manifest = `{"artifacts": {"a": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "assembly-x/."}}}}`
		dir := filepath.Dir(files(t, "manifest.json", manifest))
		return pair{dir, dir}
	}, 1, "assemblies are nested more than 20 deep"},
	{"eight levels of ten nested stacks", func(t testing.TB) pair {
		level := func(i int) string {
			return "Resources:\n" + times(10, fmt.Sprintf("  N#: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: %d.yaml}}\n", i+1))
		}
		var others []string
		for i := 1; i < 8; i++ {
			others = append(others, fmt.Sprint(i, ".yaml"), level(i))
		}
		return versions(t, level(0), append(others, "8.yaml", tagged("a"))...)
	}, 1, "more than 2000 stacks"},
	{"a large template nested often", func(t testing.TB) pair {
		nested := times(200, "  N#: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: c.json}}\n")
		return versions(t, "Resources:\n"+nested, "c.json", `{"Resources": {`+times(999, `"R#": {"Type": "T"},`)+`"R": {"Type": "T"}}}`)
	}, 1, "more than 100000 resources"},
	{"a join with a long separator", func(t testing.TB) pair {
		return versions(t, tagged("!Join ["+strings.Repeat("s", 400_000)+", ["+strings.Repeat("a, ", 50_000)+"]]"))
	}, 1, "longer than 1 MB"},
	{"aliases of one long string", func(t testing.TB) pair {
		return versions(t, "Description: &a "+strings.Repeat("s", 500_000)+"\n"+tagged("["+strings.Repeat("*a, ", 50_000)+"]"))
	}, 1, "larger than 64 MB once aliases"},
	{"references to one long parameter", func(t testing.TB) pair {
		parameter := "Parameters: {P: {Type: String, Default: " + strings.Repeat("s", 500_000) + "}}\n"
		return versions(t, parameter+tagged("["+strings.Repeat("!Ref P, ", 5000)+"]"))
	}, 1, "more than 64 MB of values"},
	{"a property that doubles along a chain", func(t testing.TB) pair {
		const subnet = "  S#: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Select [0, [!GetAtt S§.VpcId, !GetAtt S§.VpcId]]}}\n"
		return versions(t, tagged("!GetAtt S60.VpcId")+"  S0: {Type: AWS::EC2::Subnet, Properties: {VpcId: v}}\n"+times(60, subnet))
	}, 1, "more than 64 MB of values"},
	{
		"a list of millions",
		func(t testing.TB) pair { return versions(t, tagged("["+strings.Repeat("a,", 2_000_000)+"]")) },
		1,
		"in one YAML file",
	},
	{"50,000 unknown keys", func(t testing.TB) pair { return unknownKeys(t, 50_000) }, 2, "key50000: unknown key"},
	{"50,000 bad CIDRs", func(t testing.TB) pair {
		return versions(t,
			"Resources:\n"+clusterWith("C", "remoteNetworkConfig: {remoteNodeNetworks: {cidrs: ["+times(50_000, "VERSION-#, ")+"]}}"))
	}, 2, "is not a CIDR"},
	{"50,000 tags", func(t testing.TB) pair { return versions(t, tagged("a"+times(50_000, ", t#: VERSION"))) }, 1, "more than 1000 tags"},
	{"25,000 native clusters", func(t testing.TB) pair {
		return versions(t, "Resources:\n"+times(25_000, "  C#: {Type: AWS::EKS::Cluster}\n"))
	},
		1, "more than 2 MB of properties"},
	{"5,000 clusters", func(t testing.TB) pair { return manyClusters(t, 5000) }, 0, "C5000 (cluster c5000): in place"},
}

func TestARehearsalHasLimitsOfItsOwn(t *testing.T) {
	for says, p := range map[string]pair{
		"at most 50 clusters": manyClusters(t, 51),
		"at most 512 KB":      versions(t, tagged(strings.Repeat("a", 300_000))),
	} {
		contains(t, run(t, 1, "rehearse", p[0], p[1]), says)
	}
}

// BenchmarkExpanding has their time and memory.
func TestExpandingInputs(t *testing.T) {
	for _, c := range expanding {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := c.write(t)
			contains(t, run(t, c.exit, "plan", p[0], p[1]), c.says)
		})
	}
}
