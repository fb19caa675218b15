package main

import (
	"fmt"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/preview"
)

const nothingManaged = "No Custom::EKSCluster, Custom::AWSCDK-EKS-Cluster or Fargate profile is in either template."

var verdictStyles = map[diff.Verdict]style{
	diff.InPlace: green, diff.Create: green, diff.Undecided: yellow, diff.Replace: red, diff.Delete: red, diff.Refused: red,
}

func subject(e *preview.Entry) string { return strings.TrimSpace(string(e.Kind) + " " + e.Name) }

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
	case diff.Note:
		return "note"
	}
	return "warning"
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
}

func (p *page) textEntry(e *preview.Entry) {
	p.put(bold, "%s", e.Resource).put(plain, " (%s): ", subject(e)).put(verdictStyles[e.Verdict], "%s", e.Verdict).line(plain, "%s", summary(e))
	for _, c := range e.Causes {
		p.put(red, "  forces replacement: ").put(plain, "%s", c.Change).line(faint, "  (%s)", at(c.Place))
	}
	width := 0
	for _, s := range e.Steps {
		width = max(width, len(s.Name))
	}
	for i, s := range e.Steps {
		p.put(plain, "  %2d. %-*s  %7s", i+1, width, s.Name, about(s.TypicalSeconds))
		if s.OneWay {
			p.put(yellow, "  cannot be undone")
		}
		p.end()
		for _, c := range s.Changes {
			p.line(faint, "        %s", c)
		}
	}
	p.textFindings("  ", e.Problems, nil)
	if e.Confirm != "" {
		p.put(plain, "  If this is meant, add to the resource's properties: ").line(bold, "%s", e.Confirm)
	}
	for _, d := range e.Drift {
		p.put(yellow, "  drift, left alone: ").line(plain, "%s is %s, declared %s", diff.Short(d.Path), diff.Shown(d.Live), diff.Shown(d.Declared))
	}
	p.textFindings("  ", nil, e.Notes)
}

func (p *page) textFindings(indent string, problems, notes []preview.Finding) {
	for _, f := range problems {
		p.put(red, "%srefused: ", indent).put(plain, "%s", diff.Short(f.String())).line(faint, "  (%s)", at(f.Place))
	}
	for _, f := range notes {
		p.put(yellow, "%s%s: ", indent, label(f.Code)).line(plain, "%s", diff.Short(f.String()))
	}
}
