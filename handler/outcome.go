package handler

import (
	"fmt"
	"time"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// outcome is how a poll ends when the request has not failed: it is waiting, or done.
type outcome struct {
	waiting string   // why to poll again; empty when done
	trouble bool     // that reason is an error from AWS
	tally   string   // which steps are done and which are not, for the reason if time runs out
	result  Progress // when done
}

func waiting(format string, args ...any) outcome {
	return outcome{waiting: fmt.Sprintf(format, args...)}
}

func heldUpBy(err error) outcome { return outcome{waiting: err.Error(), trouble: true} }

// lastPolls is the time before the deadline in which at least one poll runs.
const lastPolls = 30 * time.Second

// outOfTime reports whether the request can wait no longer. A poll after the deadline starts
// nothing and so would not meet AWS's error again: one just before it reports that error.
func (o outcome) outOfTime(s State, now time.Time) bool {
	return o.waiting != "" && (s.lateAt(now) || o.trouble && s.lateAt(now.Add(lastPolls)))
}

func done(physicalID string, data map[string]string) outcome {
	return outcome{result: Progress{IsComplete: true, PhysicalID: physicalID, Data: data}}
}

// retryOrFail is what a failed call makes of a poll: another one if the trouble may pass, else a failure.
func retryOrFail(err error) (outcome, error) {
	if awscall.Retryable(err) {
		return heldUpBy(err), nil
	}
	return outcome{}, err
}
