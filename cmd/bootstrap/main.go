// Command bootstrap is the Lambda binary. _HANDLER selects the entry.
package main

import (
	"context"
	"log"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/handler"
	"github.com/cfn-eks/cfn-eks/handler/cfn"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		log.Fatalf("loading the AWS configuration: %v", err)
	}
	// Frozen, one connection pool serves every request's clients.
	if buildable, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		cfg.HTTPClient = buildable.Freeze()
	}
	h := handler.New(cfg, slog.New(slog.NewJSONHandler(os.Stdout, nil)), time.Now, awscall.RealSleep)
	entry, err := cfn.Entry(os.Getenv("_HANDLER"), &cfn.Provider{Handler: h, Waiter: os.Getenv("WAITER_ARN"), HTTP: http.DefaultClient})
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(entry)
}
