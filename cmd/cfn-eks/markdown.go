package main

import (
	"regexp"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/preview"
)

var backticks = regexp.MustCompile("`+")

// code puts text in a code span, where markup, links and @mentions all stay text.
func code(text string) string {
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// A table splits its rows at each pipe before it looks for code spans. Doubling the
// backslashes before a pipe keeps them from escaping the escape.
var pipes = regexp.MustCompile(`(\\*)\|`)

func cell(text string) string { return pipes.ReplaceAllString(code(text), `$1$1\|`) }

func (p *page) markdownReport(r *preview.Report) {
	p.colour = false
	for _, e := range r.Resources {
		p.markdownEntry(e)
	}
	if len(r.Resources)+len(r.Problems) == 0 {
		p.line(plain, nothingManaged)
	}
	p.markdownFindings(r.Problems, r.Notes)
	p.markdownHazards(r.Hazards)
}

func (p *page) markdownEntry(e *preview.Entry) {
	word, _ := verdict(e)
	p.line(plain, "### %s (%s): **%s**%s", code(e.Resource), code(subject(e)), word, summary(e))
	p.end()
	if len(e.Steps) > 0 {
		p.markdownSteps(e)
	}
	afterwards, notes := splitNotes(e)
	p.markdownFindings(nil, afterwards)
	if e.Construct != "" {
		p.line(plain, "- Construct: %s", code(e.Construct))
	}
	if e.Handler != "" {
		p.line(plain, "- Handler: %s", handlers[e.Handler])
	}
	for _, f := range e.Harms {
		p.line(plain, "- **%s:** %s at %s", f.Code, code(f.Message), code(at(f.Place)))
	}
	for _, resource := range e.GoesWith {
		p.line(plain, "- **Deleted with it:** %s", code(resource))
	}
	p.markdownHazards(e.Hazards)
	for _, c := range e.Causes {
		p.line(plain, "- **Forces replacement:** %s at %s", code(c.String()), code(at(c.Place)))
	}
	p.markdownFindings(e.Problems, nil)
	for i, deployment := range e.Deployments {
		p.line(plain, "- **Deployment %d:** %s", i+1, code(deployment))
	}
	if e.Confirm != "" {
		p.line(plain, "- %s: %s", confirmAdvice(e), code(e.Confirm))
	}
	for _, d := range e.Drift {
		p.line(plain, "- Drift, left alone: %s is %s, declared %s",
			code(diff.Short(d.Path)), code(diff.Shown(d.Live)), code(diff.Shown(d.Declared)))
	}
	p.markdownFindings(nil, notes)
	if !strings.HasSuffix(p.String(), "\n\n") {
		p.end()
	}
}

func (p *page) markdownFindings(problems, notes []preview.Finding) {
	for _, f := range problems {
		p.line(plain, "- **Refused:** %s at %s", code(diff.Short(f.String())), code(at(f.Place)))
	}
	for _, f := range notes {
		name := label(f.Code)
		p.line(plain, "- %s: %s", strings.ToUpper(name[:1])+name[1:], code(diff.Short(f.String())))
	}
}

func (p *page) markdownSteps(e *preview.Entry) {
	marks := marksOf(e)
	p.line(plain, "| # | Step | Change | Typical | Rollback |")
	p.line(plain, "|--:|---|---|--:|---|")
	for i, s := range e.Steps {
		var changes []string
		for _, c := range s.Changes {
			changes = append(changes, cell(c.String())+strong(marks[queueLine{i, c.Path}]))
		}
		undo := "undone"
		if s.OneWay {
			undo = "**cannot be undone**"
		}
		name := cell(s.Name) + strong(marks[queueLine{i, ""}])
		p.line(plain, "| %d | %s | %s | %s | %s |", i+1, name, strings.Join(changes, "<br>"), about(s.TypicalSeconds), undo)
	}
	p.end()
}

func strong(m mark) string {
	if m.codes == nil {
		return ""
	}
	return " **" + m.String() + "**"
}

func (p *page) markdownHazards(hazards []preview.Hazard) {
	for _, h := range hazards {
		p.line(plain, "- **Hazard %s:** %s at %s", h.Code, code(diff.Short(h.String())), code(at(h.Place)))
	}
}
