package stack

import (
	"context"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/cfn-eks/cfn-eks/handler"
	"github.com/cfn-eks/cfn-eks/handler/cfn"
	"github.com/cfn-eks/cfn-eks/integ/sim"
	"github.com/cfn-eks/cfn-eks/template"
)

// InProcess launches the real handler in this process, on the simulator's clock. The listener may be nil.
func InProcess(s *sim.Sim, log *slog.Logger, listener handler.Listener) func(Spec) Function {
	sleep := func(ctx context.Context, d time.Duration) error {
		// The handler keeps time back from the wall clock's deadline, which says nothing here.
		if deadline, ok := ctx.Value(deadlineKey{}).(time.Time); ok && deadline.Sub(s.Now()) < d+5*time.Second {
			return context.DeadlineExceeded
		}
		if ctx.Err() == nil {
			s.Advance(d)
		}
		return ctx.Err()
	}
	return func(spec Spec) Function {
		h := handler.New(s.Config(spec.Role), log, s.Now, sleep)
		h.Listener = listener
		entry, err := cfn.Entry(spec.Handler, &cfn.Provider{Handler: h, Waiter: spec.Env["WAITER_ARN"], HTTP: s.HTTP()})
		if err != nil {
			return func(context.Context, []byte) ([]byte, error) { return nil, err }
		}
		return lambda.NewHandler(entry).Invoke
	}
}

// InstallProvider deploys provider.yaml as the stack cfn-eks. It returns the stack and the ServiceToken.
func (w *World) InstallProvider(enforceIAM bool) (*Stack, string, error) {
	app, err := template.Parse("provider.yaml", template.Provider)
	if err != nil {
		return nil, "", err
	}
	app.Params = map[string]string{"CodeBucket": "bucket", "CodeKey": "bootstrap.zip", "AssumableRoleArns": "*"}
	s := w.NewStack("cfn-eks")
	s.EnforceIAM = enforceIAM
	_, err = s.Deploy(app, false)
	return s, w.exports["cfn-eks-ServiceToken"], err
}
