package main

import (
	"strings"

	"github.com/cfn-eks/cfn-eks/preview"
)

// marks holds the hazards of each line of the queue.
type marks map[queueLine]mark

// queueLine is a change of the step at an index, or with no path the step itself.
type queueLine struct {
	index int
	path  string
}

type mark struct {
	codes []string
	place preview.Place
}

func (m mark) String() string { return "[" + strings.Join(m.codes, ", ") + "]" }

func marksOf(e *preview.Entry) marks {
	all := marks{}
	for _, h := range e.Hazards {
		if h.Step == 0 {
			continue
		}
		line := queueLine{h.Step - 1, h.Path}
		if len(e.Steps[line.index].Changes) == 0 || h.Code == preview.OneWay {
			line.path = ""
		}
		all[line] = mark{append(all[line].codes, string(h.Code)), h.Place}
	}
	return all
}
