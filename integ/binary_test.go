package integ

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

func goCommand(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v", strings.Join(args, " "), err)
	}
	return strings.TrimSpace(string(out))
}

// buildBootstrap builds the Lambda binary as `make package` does, but for this machine.
func buildBootstrap(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "bootstrap")
	goCommand(t, "build", "-trimpath", "-buildvcs=false", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", path, "../cmd/bootstrap")
	return path
}

// processEnv is all of a function's environment: nothing leads anywhere but to the simulator.
func processEnv(s *sim.Sim, spec stack.Spec) []string {
	env := append(s.Env(spec.Role), "_HANDLER="+spec.Handler)
	for key, value := range spec.Env {
		env = append(env, key+"="+value)
	}
	return env
}

func freeAddress() string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().String()
}

// underEmulator runs a function under AWS's Lambda runtime interface emulator.
func underEmulator(t *testing.T, emulator, binary string, env []string) stack.Function {
	address := freeAddress()
	// Without both addresses, it listens on every interface.
	cmd := exec.Command(emulator, "--runtime-interface-emulator-address", address, "--runtime-api-address", freeAddress(), binary)
	cmd.Env = env
	must(0, cmd.Start())
	t.Cleanup(func() {
		must(0, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait()
	})
	for range 500 {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	client := &http.Client{Transport: &http.Transport{}}
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		url := fmt.Sprintf("http://%s/2015-03-31/functions/function/invocations", address)
		reply, err := client.Do(must(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))))
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(reply.Body)
		if reply.StatusCode != http.StatusOK || bytes.Contains(body, []byte(`"errorMessage"`)) {
			return nil, errors.New(string(body))
		}
		return body, err
	}
}

func TestBinaryUnderTheLambdaEmulator(t *testing.T) {
	binary, emulator := buildBootstrap(t), goCommand(t, "tool", "-n", "aws-lambda-rie")
	if size := must(os.Stat(binary)).Size(); size >= 15_000_000 {
		t.Errorf("the binary has %d bytes: has go-cmp or text/template crept into its imports?", size)
	}
	all, steps := everything()
	bothEntries(t, func(t *testing.T, via entry) {
		e := newEnv(t, via, quick)
		played := e.world.Launch
		e.world.Launch = func(spec stack.Spec) stack.Function {
			if strings.HasPrefix(spec.Handler, "framework.") {
				return played(spec)
			}
			return underEmulator(t, emulator, binary, processEnv(e.sim, spec))
		}
		e.mustDeploy(accessEntries)
		e.expect(e.deploy(props{"name": "next"}), rolledBack, `replace:prod`)
		e.mustDeploy(all)
		equal(t, "steps", e.steps(), steps)
		equal(t, "the cluster", e.state(), fresh(t, all))
	})
}
