package handler

import (
	"fmt"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// outcome is how a poll ends when the request has not failed: it is waiting, or done.
type outcome struct {
	waiting string   // why to poll again; empty when done
	tally   string   // which steps are done and which are not, for the reason if time runs out
	result  Progress // when done
}

func waiting(format string, args ...any) outcome {
	return outcome{waiting: fmt.Sprintf(format, args...)}
}

func done(physicalID string, data map[string]string) outcome {
	return outcome{result: Progress{IsComplete: true, PhysicalID: physicalID, Data: data}}
}

// retryOrFail is what a failed call makes of a poll: another one if the trouble may pass, else a failure.
func retryOrFail(err error) (outcome, error) {
	if awscall.Retryable(err) {
		return waiting("%v", err), nil
	}
	return outcome{}, err
}
