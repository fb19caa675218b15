package stack

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/cfn-eks/cfn-eks/integ/sim"
)

// connect makes a queue, or a topic that passes a custom resource's requests to its queues.
// Only a served world has them: elsewhere nobody would answer.
func (s *Stack) connect(r *resource, name string) {
	name = s.Name + "-" + name
	switch {
	case s.topics == nil:
	case r.typ == "AWS::SQS::Queue":
		r.id, r.attributes["Arn"] = s.queueURL(name), s.Sim.ARN("sqs", name)
	case r.typ == "AWS::SNS::Topic":
		r.id = s.Sim.ARN("sns", name)
		publish := func(_ context.Context, payload []byte) ([]byte, error) {
			envelope, err := json.Marshal(map[string]string{"Type": "Notification", "Message": string(payload)})
			for _, subscription := range items(r.props["Subscription"]) {
				for _, arn := range Strings(dig(subscription, "Endpoint")) {
					s.Sim.Enqueue(s.queueURL(arn[strings.LastIndex(arn, ":")+1:]), string(envelope))
				}
			}
			return nil, err
		}
		s.topics[r.id], s.functions[r.id] = true, &function{spec: Spec{Timeout: time.Minute}, warm: publish}
	}
}

func (s *Stack) queueURL(name string) string { return s.Sim.URL + "/" + sim.Account + "/" + name }
