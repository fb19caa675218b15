// Command cfn-eks previews, rehearses and watches deployments of EKS clusters.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cfn-eks/cfn-eks/awscall"
)

// version is set by `make dist`.
var version string

// The exit codes.
const (
	exitError    = 1
	exitRefused  = 2
	exitDestroys = 3
	exitHazard   = 4
)

// cli is the process's surroundings.
type cli struct {
	out, errOut io.Writer
	terminal    bool
	now         func() time.Time
	sleep       awscall.Sleep
	exit        int
}

func main() {
	// Parsing keeps most of what it allocates, so collecting early only costs time.
	debug.SetGCPercent(2000)
	debug.SetMemoryLimit(1 << 30)
	c := &cli{out: os.Stdout, errOut: os.Stderr, terminal: term.IsTerminal(int(os.Stdout.Fd())), now: time.Now, sleep: awscall.RealSleep}
	os.Exit(c.run(os.Args[1:]))
}

func (c *cli) run(args []string) int {
	root := &cobra.Command{
		Use:   "cfn-eks",
		Short: "See what a deployment does to an EKS cluster that cfn-eks manages",
		Example: `  cfn-eks plan old.yaml new.yaml
  cfn-eks plan --stack prod cdk.out
  cfn-eks rehearse old.yaml new.yaml --fail-at VersionUpdate
  cfn-eks watch --stack prod`,
		Version:       cmp.Or(version, moduleVersion()),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(c.planCommand(), c.rehearseCommand(), c.watchCommand())
	root.SetArgs(args)
	root.SetOut(c.out)
	root.SetErr(c.errOut)
	if cmd, err := root.ExecuteContextC(context.Background()); err != nil {
		text := err.Error()
		if cmd == root { // it suggests commands, on lines of their own
			text = strings.Join(strings.Fields(text), " ")
		}
		fmt.Fprintln(c.errOut, "cfn-eks:", printable(text))
		return exitError
	}
	return c.exit
}

func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
