//go:build cdk

package integ

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/integ/stack"
)

// assemblies is where `make test-cdk` and `make bench` synthesize their apps, in a folder for each version of the CDK.
const assemblies = "../build/cdk"

const ourRuntime = "provided.al2023"

// process is a function, in Go or Node.js, behind Lambda's runtime API.
type process struct {
	cmd     *exec.Cmd
	api     *httptest.Server
	events  chan []byte
	replies chan reply
	exited  chan struct{}
}

type reply struct {
	body []byte
	err  error
}

// newProcess prepares a function. Its first invocation starts it.
func newProcess(t testing.TB, s *sim.Sim, binary string, spec stack.Spec) *process {
	p := &process{events: make(chan []byte, 1), replies: make(chan reply, 1), exited: make(chan struct{})}
	p.api = httptest.NewServer(http.HandlerFunc(p.serve))
	p.cmd = exec.Command(binary)
	p.cmd.Env = append(processEnv(s, spec), "AWS_LAMBDA_RUNTIME_API="+p.api.Listener.Addr().String())
	if spec.Runtime != ourRuntime {
		cdk := must(filepath.Abs("../template/cdk"))
		code := must(filepath.Glob(filepath.Join(must(filepath.Abs(assemblies)), "*", "*", "asset."+strings.TrimSuffix(spec.CodeKey, ".zip"))))[0]
		env := p.cmd.Env
		env = append(env, "LAMBDA_TASK_ROOT="+code, "NODE_PATH="+filepath.Join(cdk, "node_modules"))
		p.cmd = exec.Command("node", filepath.Join(cdk, "test", "runtime.js"))
		p.cmd.Env = env
	}
	t.Cleanup(p.stop)
	return p
}

func (p *process) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		select {
		case event := <-p.events:
			w.Header().Set("Lambda-Runtime-Aws-Request-Id", "id")
			w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(10*time.Minute).UnixMilli(), 10))
			_, _ = w.Write(event)
		case <-r.Context().Done():
		}
		return
	}
	body, err := io.ReadAll(r.Body)
	if strings.HasSuffix(r.URL.Path, "/error") {
		var failure struct{ ErrorMessage string }
		must(0, json.Unmarshal(body, &failure))
		body, err = nil, errors.New(failure.ErrorMessage)
	}
	w.WriteHeader(http.StatusAccepted)
	p.replies <- reply{body, err}
}

func (p *process) invoke(_ context.Context, payload []byte) ([]byte, error) {
	p.events <- payload
	if p.cmd.Process == nil {
		must(0, p.cmd.Start())
		go func() {
			_ = p.cmd.Wait()
			close(p.exited)
		}()
	}
	select {
	case r := <-p.replies:
		return r.body, r.err
	case <-p.exited:
		return nil, stack.ErrCrashed
	}
}

func (p *process) stop() {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Kill()
		<-p.exited
	}
	p.api.Close()
}

// peakMB is the most memory that the process has had resident.
func (p *process) peakMB() float64 {
	status := must(os.ReadFile("/proc/" + strconv.Itoa(p.cmd.Process.Pid) + "/status"))
	return must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)[1]), 64)) / 1024
}
