//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"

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

// BenchmarkCommand times the built CLI, from the start of its process to its end.
func BenchmarkCommand(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "cfn-eks")
	must(exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, "./cmd/cfn-eks").Output())
	measure := func(name, old, updated string) {
		for _, command := range []string{"plan", "rehearse"} {
			b.Run(command+"/"+name, func(b *testing.B) {
				// A child's peak starts from that of this process.
				debug.FreeOSMemory()
				must(0, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
				var peak int64
				for b.Loop() {
					cmd := exec.Command(binary, command, old, updated)
					must(cmd.Output())
					peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
				}
				b.ReportMetric(float64(peak)/1024, "peak-MB")
				b.ReportMetric(float64(must(os.Stat(updated)).Size())/1e6, "template-MB")
			})
		}
	}
	measure("example", before, after)
	for _, format := range []string{"json", "yaml"} {
		// The fixture's own resources are small, so 4600 is ten times the bytes of 500.
		for _, n := range []int{500, 4600} {
			measure(fmt.Sprint(format, "-", n), padded(b, "before.json", format, n), padded(b, "after.json", format, n))
		}
	}
}
