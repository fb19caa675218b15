// Command cmd is make test-aws and make clean-aws.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/integ/trial"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	t := trial.Target{HTTP: &http.Client{Timeout: 30 * time.Second}, Now: time.Now, Sleep: awscall.RealSleep, Out: os.Stdout}
	flag.StringVar(&t.Account, "account", "", "the id of the account that the credentials must belong to")
	flag.StringVar(&t.Bucket, "bucket", "", "an S3 bucket of that account, in the region")
	parts, clean := flag.String("run", "", "the parts to run; all if empty"), flag.Bool("clean", false, "remove what trials have left")
	name := flag.String("name", "", "the one trial to clean up after")
	zipFile := flag.String("zip", "build/bootstrap.zip", "the provider's code")
	reportFile := flag.String("report", "build/trial-report.json", "where to write the report")
	flag.Parse()

	// The first signal ends the trial, which then cleans up. The second kills it.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop)

	var err error
	if t.Config, err = config.LoadDefaultConfig(ctx); err != nil {
		return err
	}
	if *clean {
		return trial.Clean(ctx, t, *name)
	}
	zip, err := os.ReadFile(*zipFile)
	if err != nil {
		return err
	}
	var last *trial.Report
	err = trial.Run(ctx, t, *parts, zip, func(report *trial.Report) error {
		last = report
		text, _ := json.MarshalIndent(report, "", "  ") // strings and numbers
		return os.WriteFile(*reportFile, append(text, '\n'), 0o644)
	})
	if last != nil {
		fmt.Println("The report is in", *reportFile)
		for _, line := range last.Disagreements() {
			fmt.Println(line)
		}
	}
	return err
}
