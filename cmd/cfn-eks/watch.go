package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/preview"
	"github.com/cfn-eks/cfn-eks/stackview"
)

const watchInterval = 5 * time.Second

func (c *cli) watchCommand() *cobra.Command {
	var account accountFlags
	cmd := &cobra.Command{
		Use:   "watch --stack NAME",
		Short: "Follow the updates of a stack's clusters until its deployment ends",
		Long: `Follow the updates of a stack's clusters until its deployment ends. If none is running,
show those of the last one.

Exit codes: 0 the deployment succeeded, 1 error, 2 it failed or rolled back.`,
		Example: "  cfn-eks watch --stack prod --profile production",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(account.stacks) != 1 || account.stacks[0] == "" {
				return errors.New("watch takes one --stack NAME")
			}
			client, err := account.connect(cmd.Context(), "", c.sleep)
			if err != nil {
				return err
			}
			return c.watch(cmd.Context(), &preview.Watcher{Clients: client, Stack: account.stacks[0]})
		},
	}
	account.add(cmd)
	return cmd
}

func (c *cli) watch(ctx context.Context, w *preview.Watcher) error {
	printed, drawn := map[string]string{}, 0
	for seen := false; ; seen = true {
		snapshot, err := w.Look(ctx, c.now())
		// A deployment outlasts many a dropped connection.
		if err != nil && (!seen || !awscall.Is(err, awscall.Transient, awscall.Throttled)) {
			return err
		}
		p := c.page()
		if err == nil && c.terminal {
			drawn = p.redraw(watchRows(snapshot, c.now()), drawn)
		} else if err == nil {
			p.news(watchRows(snapshot, c.now()), printed)
		}
		if err := p.flush(c.out); err != nil {
			return err
		}
		if err == nil && !snapshot.Running() {
			if !snapshot.Status.Succeeded() {
				c.exit = exitRefused
			}
			return nil
		}
		if err := c.sleep(ctx, watchInterval); err != nil {
			return err
		}
	}
}

// row is a line of the view. Without a terminal, it is printed when its state changes.
type row struct {
	key, state, text string
	style            style
}

func watchRows(s preview.Snapshot, now time.Time) (rows []row) {
	for _, c := range s.Clusters {
		what := strings.TrimSpace("cluster " + c.Name)
		if c.IsExtraHour {
			what = "extra hour"
		}
		title := fmt.Sprintf("%s (%s): %s", c.Resource, what, c.Status)
		rows = append(rows, row{c.Resource, c.Name + c.Status, title, bold})
		for _, u := range c.Updates {
			text := fmt.Sprintf("%7s  %-36s  %-10s", clock(u.Created.Sub(s.Began)), u.Step, u.Status)
			if u.Elapsed > 0 {
				text += "  " + clock(u.Elapsed)
			}
			if typical := int(u.Step.Type.Typical().Seconds()); typical > 0 {
				text += "  (typically " + about(typical) + ")"
			}
			r := row{u.ID, string(u.Status), strings.TrimRight(text+"  "+u.Errors, " "), green}
			if u.Running() {
				r.style = yellow
			} else if u.Failed() {
				r.style = red
			}
			rows = append(rows, r)
		}
	}
	status := row{"", string(s.Status), "The stack is " + string(s.Status), plain}
	if s.Running() {
		status.text += ", " + clock(now.Sub(s.Began)) + " after it began"
	}
	return append(rows, status)
}

// redraw replaces the rows drawn last. Wrapping is off meanwhile, so that a row is one line.
func (p *page) redraw(rows []row, drawn int) int {
	if drawn > 0 {
		fmt.Fprintf(p, "\x1b[%dA\x1b[J", drawn)
	}
	final := !stackview.Status(rows[len(rows)-1].state).InProgress()
	if !final {
		p.WriteString("\x1b[?7l")
		defer p.WriteString("\x1b[?7h")
	}
	for _, r := range rows {
		p.line(r.style, "%s", r.text)
	}
	return len(rows)
}

func (p *page) news(rows []row, printed map[string]string) {
	for _, r := range rows {
		if printed[r.key] != r.state {
			printed[r.key] = r.state
			p.line(plain, "%s", r.text)
		}
	}
}
