package preview

import (
	"fmt"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/guard"
	"github.com/cfn-eks/cfn-eks/template"
)

// chain is a cluster's extra hours in one deployment.
type chain struct {
	working, added int
	problems       []Finding // the handler's refusals
	warnings       []Finding
}

func clusterOfHour(hour *template.Resource) string {
	return hour.Stack.Key() + "/" + plain(hour.Property("Cluster"))
}

// chainOf counts the links that get an Update: a Create does nothing, and a link that stays as it is gets no request.
func (c *comparison) chainOf(cluster *template.Resource) (ch chain) {
	if c.hours == nil {
		c.hours = map[string][]*template.Resource{}
		for _, r := range c.newResources {
			if r.Type == diff.ExtraHourType {
				c.hours[clusterOfHour(r)] = append(c.hours[clusterOfHour(r)], r)
			}
		}
	}
	hours := c.hours[cluster.Key()]
	for _, hour := range hours[:min(len(hours), diff.MaxHours)] {
		old := c.before[hour.Key()]
		exists := old != nil && clusterOfHour(old) == cluster.Key()
		works := exists && c.before[cluster.Key()] != nil && !sameProperties(old, hour)
		if works {
			ch.working++
		} else if !exists {
			ch.added++
		}
		if err := guard.CheckExtraHour(hour); err != nil {
			f := Finding{diff.Finding{Code: diff.Illegal, Message: fmt.Sprintf("the extra hour %s: %v", label(hour), err)}, placeOf(hour, "")}
			if works {
				ch.problems = append(ch.problems, f)
			} else {
				f.Code = diff.Warning
				ch.warnings = append(ch.warnings, f)
			}
		}
	}
	return ch
}

func (e *Entry) addChain(ch chain) {
	e.ExtraHours, e.LimitSeconds = ch.working, e.LimitSeconds*(1+ch.working)
	e.Notes = append(e.Notes, ch.warnings...)
	if ch.added > 0 && e.old != nil {
		e.note(diff.Note, "", fmt.Sprintf("new extra hours (%d here) work only from the next deployment on", ch.added))
	}
	if len(ch.problems) > 0 {
		e.Problems = append(e.Problems, ch.problems...)
		e.cancel()
	}
}

// checkTime keeps a tenth of each hour for the pauses between steps and for the answer.
func (e *Entry) checkTime() {
	have := 1 + e.ExtraHours
	usable := max(1, e.LimitSeconds/have*9/10)
	need := (e.TypicalSeconds + usable - 1) / usable
	switch {
	case need <= have || e.Verdict == diff.Replace: // a replacement's Delete has an hour of its own
	case e.old == nil || e.updated == nil || e.Kind != diff.Cluster:
		e.hazard(TooLong, "", "the steps may not end in the time that CloudFormation waits")
	default:
		advice := diff.HoursAdvice(diff.FromCDK(e.updated.Type), need)
		e.hazard(TooLong, "", fmt.Sprintf("the steps need %d hours and have %d:", need, have), advice)
	}
}
