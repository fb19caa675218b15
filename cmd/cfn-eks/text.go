package main

import (
	"fmt"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/preview"
)

const nothingManaged = "No Custom::EKSCluster, Custom::AWSCDK-EKS-Cluster or Fargate profile is in either template, " +
	"and no AWS::EKS::Cluster is at stake."

var verdictStyles = map[diff.Verdict]style{
	diff.InPlace: green, diff.Create: green, diff.Undecided: yellow, diff.Replace: red, diff.Delete: red, diff.Refused: red,
}

func subject(e *preview.Entry) string { return strings.TrimSpace(string(e.Kind) + " " + e.Name) }

// verdict never reads "no change" for a cluster that the deployment breaks.
func verdict(e *preview.Entry) (string, style) {
	switch {
	case len(e.Harms) == 0:
		return string(e.Verdict), verdictStyles[e.Verdict]
	case e.Verdict == diff.NoChange:
		return "loses what it needs", red
	}
	return string(e.Verdict) + ", and loses what it needs", red
}

// isAbandoned reports whether a cluster is removed without the confirmation that would let it be deleted.
func isAbandoned(e *preview.Entry) bool { return e.Verdict == diff.Delete && e.Confirm != "" }

func confirmAdvice(e *preview.Entry) string {
	if isAbandoned(e) {
		return "To delete it, first keep the resource and deploy this in " + e.ConfirmIn
	}
	return "If this is meant, add to " + e.ConfirmIn
}

var handlers = map[preview.Handler]string{
	preview.OurHandler:     "cfn-eks",
	preview.CDKHandler:     "the CDK's own, not cfn-eks",
	preview.NativeHandler:  "CloudFormation's own, for AWS::EKS::Cluster",
	preview.UnknownHandler: "not found in these templates, and taken to be cfn-eks",
}

func summary(e *preview.Entry) string {
	switch {
	case e.MayDestroy:
		return ", and it may be replaced or deleted"
	case len(e.Steps) == 0:
		return ""
	}
	steps := fmt.Sprintf(", %d steps", len(e.Steps))
	if len(e.Steps) == 1 {
		steps = ", 1 step"
	}
	if e.TypicalSeconds == 0 {
		return steps
	}
	return fmt.Sprintf("%s, typically %s of the %s allowed", steps, about(e.TypicalSeconds), about(e.LimitSeconds))
}

func at(p preview.Place) string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func label(code diff.Code) string {
	switch code {
	case diff.NotChecked:
		return "not checked"
	case diff.Note, diff.Afterwards:
		return string(code)
	}
	return "warning"
}

// splitNotes parts the rest of an upgrade's itinerary from the other notes.
func splitNotes(e *preview.Entry) (afterwards, others []preview.Finding) {
	for _, f := range e.Notes {
		if f.Code == diff.Afterwards {
			afterwards = append(afterwards, f)
		} else {
			others = append(others, f)
		}
	}
	return afterwards, others
}

func (p *page) textReport(r *preview.Report) {
	for i, e := range r.Resources {
		if i > 0 {
			p.end()
		}
		p.textEntry(e)
	}
	if len(r.Resources)+len(r.Problems) == 0 {
		p.line(plain, nothingManaged)
	}
	if len(r.Resources) > 0 && len(r.Notes) > 0 {
		p.end()
	}
	p.textFindings("", r.Problems, r.Notes)
	p.textHazards("", r.Hazards)
}

func (p *page) textEntry(e *preview.Entry) {
	word, colour := verdict(e)
	p.put(bold, "%s", e.Resource).put(plain, " (%s): ", subject(e)).put(colour, "%s", word).line(plain, "%s", summary(e))
	if e.Construct != "" {
		p.line(faint, "  construct: %s", e.Construct)
	}
	if e.Handler != "" {
		p.line(faint, "  handler: %s", handlers[e.Handler])
	}
	for _, f := range e.Harms {
		p.put(red, "  %s: ", f.Code).put(plain, "%s", f.Message).line(faint, "  (%s)", at(f.Place))
	}
	for _, c := range e.Causes {
		p.put(red, "  forces replacement: ").put(plain, "%s", c.Change).line(faint, "  (%s)", at(c.Place))
	}
	p.textSteps(e)
	afterwards, notes := splitNotes(e)
	p.textFindings("  ", nil, afterwards)
	for _, resource := range e.GoesWith {
		p.put(red, "  deleted with it: ").line(plain, "%s", resource)
	}
	p.textHazards("  ", e.Hazards)
	p.textFindings("  ", e.Problems, nil)
	for i, deployment := range e.Deployments {
		p.put(bold, "  deployment %d: ", i+1).line(plain, "%s", deployment)
	}
	if e.Confirm != "" {
		p.put(plain, "  %s: ", confirmAdvice(e)).line(bold, "%s", e.Confirm)
	}
	for _, d := range e.Drift {
		p.put(yellow, "  drift, left alone: ")
		p.line(plain, "%s is %s, declared %s", diff.Short(d.Path), diff.Shown(d.Live), diff.Shown(d.Declared))
	}
	p.textFindings("  ", nil, notes)
}

func (p *page) textFindings(indent string, problems, notes []preview.Finding) {
	for _, f := range problems {
		p.put(red, "%srefused: ", indent).put(plain, "%s", diff.Short(f.String())).line(faint, "  (%s)", at(f.Place))
	}
	for _, f := range notes {
		p.put(yellow, "%s%s: ", indent, label(f.Code)).line(plain, "%s", diff.Short(f.String()))
	}
}

func (p *page) textSteps(e *preview.Entry) {
	width, marks := 0, marksOf(e)
	for _, s := range e.Steps {
		width = max(width, len(s.Name))
	}
	for i, s := range e.Steps {
		p.put(plain, "  %2d. %-*s  %7s", i+1, width, s.Name, about(s.TypicalSeconds))
		if s.OneWay {
			p.put(yellow, "  cannot be undone")
		}
		p.endMarked(marks[queueLine{i, ""}])
		for _, c := range s.Changes {
			p.put(faint, "        %s", c).endMarked(marks[queueLine{i, c.Path}])
		}
	}
}

func (p *page) endMarked(m mark) {
	if m.codes != nil {
		p.put(yellow, "  %s", m).put(faint, "  (%s)", at(m.place))
	}
	p.end()
}

// textHazards lists those that have no line in the queue.
func (p *page) textHazards(indent string, hazards []preview.Hazard) {
	for _, h := range hazards {
		if h.Step == 0 {
			p.put(yellow, "%shazard: ", indent).put(plain, "%s", diff.Short(h.String())).endMarked(mark{[]string{string(h.Code)}, h.Place})
		}
	}
}
