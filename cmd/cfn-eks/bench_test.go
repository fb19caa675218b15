//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// padded writes a CDK fixture with more resources, each of about 2 KB and depending on the last.
func padded(b *testing.B, fixture, format string, resources int) string {
	var t map[string]map[string]any
	must(0, json.Unmarshal(must(os.ReadFile(fixtures+fixture)), &t))
	for i := len(t["Resources"]); i < resources; i++ {
		var statements []any
		for j := range map[string]int{"json": 7, "yaml": 11}[format] {
			statements = append(statements, map[string]any{
				"Effect": "Allow", "Action": []string{"s3:GetObject", fmt.Sprint("s3:List", j)},
				"Resource": map[string]any{"Fn::Sub": fmt.Sprintf("arn:${AWS::Partition}:s3:::bucket-%d/${Vpc8378EB38}/*", i)},
			})
		}
		t["Resources"][fmt.Sprint("Policy", i)] = map[string]any{
			"Type": "AWS::IAM::ManagedPolicy", "DependsOn": []string{fmt.Sprint("Policy", i-1)},
			"Properties": map[string]any{"PolicyDocument": map[string]any{"Statement": statements}},
		}
	}
	data := must(json.MarshalIndent(t, "", "  "))
	if format == "yaml" {
		var out strings.Builder
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		must(0, encoder.Encode(t))
		data = []byte(out.String())
	}
	path := filepath.Join(b.TempDir(), "template."+format)
	must(0, os.WriteFile(path, data, 0o644))
	return path
}

func build(b *testing.B) (binary string) {
	binary = filepath.Join(b.TempDir(), "cfn-eks")
	must(exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, "./cmd/cfn-eks").Output())
	return binary
}

// measure times the built CLI from the start of its process to its end, within 3 GB of address space.
// It also reports the processor's time, which other work on the machine disturbs less.
func measure(b *testing.B, binary, command string, p pair, exits ...int) {
	// A child's peak starts from that of this process.
	debug.FreeOSMemory()
	must(0, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	var peak int64
	var busy time.Duration
	for b.Loop() {
		var errOut strings.Builder
		cmd := exec.Command("sh", "-c", `ulimit -v 3145728 && exec "$@"`, "sh", binary, command, p[0], p[1])
		cmd.Stderr = &errOut
		err := cmd.Run()
		// A Go program that runs out of memory exits with 2 as well, but a refusal leaves standard error empty.
		if exit := cmd.ProcessState.ExitCode(); !slices.Contains(exits, exit) || exit != exitError && errOut.Len() > 0 {
			b.Fatalf("%v: %.500s", err, &errOut)
		}
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(float64(busy.Microseconds())/1000/float64(b.N), "cpu-ms")
	b.ReportMetric(float64(peak)/1024, "peak-MB")
	b.ReportMetric(float64(must(os.Stat(p[1])).Size())/1e6, "template-MB")
}

var commands = []string{"plan", "rehearse"}

func BenchmarkCommand(b *testing.B) {
	binary := build(b)
	both := func(name string, p pair) {
		for _, command := range commands {
			b.Run(command+"/"+name, func(b *testing.B) { measure(b, binary, command, p, 0) })
		}
	}
	both("example", pair{exampleBefore, exampleAfter})
	for _, format := range []string{"json", "yaml"} {
		// The fixture's own resources are small, so 4600 is ten times the bytes of 500.
		for _, n := range []int{500, 4600} {
			both(fmt.Sprint(format, "-", n), pair{padded(b, "before.json", format, n), padded(b, "after.json", format, n)})
		}
	}
}

// BenchmarkGrowth plans each input at one size and at ten times that.
func BenchmarkGrowth(b *testing.B) {
	binary := build(b)
	for _, c := range []struct {
		name    string
		write   func(testing.TB, int) pair
		n, exit int
	}{
		{"chained-resources", roleChain, 500, 0},
		{"clusters", manyClusters, 500, 0},
		{"renamed-clusters", renamedClusters, 500, exitRefused},
		{"parameters", manyParameters, 2000, 0},
		{"unknown-keys", unknownKeys, 5000, exitRefused},
	} {
		for _, n := range []int{c.n, 10 * c.n} {
			b.Run(fmt.Sprint(c.name, "-", n), func(b *testing.B) { measure(b, binary, "plan", c.write(b, n), c.exit) })
		}
	}
}

func BenchmarkExpanding(b *testing.B) {
	binary := build(b)
	for _, c := range expanding {
		for _, command := range commands {
			// A rehearsal has limits of its own.
			b.Run(command+"/"+c.name, func(b *testing.B) { measure(b, binary, command, c.write(b), c.exit, exitError) })
		}
	}
}
