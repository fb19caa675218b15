package trial

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cfn-eks/cfn-eks/awscall"
	"github.com/cfn-eks/cfn-eks/template"
)

//go:embed base.yaml
var baseTemplate string

func (r *run) install(ctx context.Context, zip []byte) error {
	zones, err := r.zones(ctx)
	if err := errors.Join(err, r.findVersions(ctx)); err != nil {
		return err
	}
	base, err := r.deploy(ctx, deployment{
		stack: "base", body: baseTemplate, parameters: map[string]string{"Run": r.name, "ZoneA": zones[0], "ZoneB": zones[1]},
	})
	if err != nil {
		return err
	}
	r.base = base.outputs
	key, err := r.upload(ctx, "bootstrap.zip", zip)
	if err != nil {
		return err
	}
	_, err = r.deploy(ctx, deployment{
		stack: "provider", body: string(template.Provider), parameters: map[string]string{"CodeBucket": r.Bucket, "CodeKey": key},
	})
	return err
}

// The EKS user guide, "View Amazon EKS networking requirements for VPC and subnets".
var forbiddenZones = []string{"use1-az3", "usw1-az2", "cac1-az3"}

func (r *run) zones(ctx context.Context) (ids []string, err error) {
	out, err := ec2.NewFromConfig(r.Config).DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return nil, fmt.Errorf("listing zones: %w", err)
	}
	for _, z := range out.AvailabilityZones {
		if aws.ToString(z.ZoneType) == "availability-zone" && z.State == "available" && !slices.Contains(forbiddenZones, *z.ZoneId) {
			ids = append(ids, *z.ZoneId)
		}
	}
	if len(ids) < 2 {
		return nil, errors.New("the region has fewer than two zones that EKS takes")
	}
	return ids, nil
}

func (r *run) findVersions(ctx context.Context) error {
	list := func(includeAll *bool) (versions []string, err error) {
		in := &eks.DescribeClusterVersionsInput{IncludeAll: includeAll}
		all, err := awscall.List(ctx, r.caller(), actionOf(in), "the region", r.eks.DescribeClusterVersions, in, &in.NextToken,
			func(out *eks.DescribeClusterVersionsOutput) ([]types.ClusterVersionInformation, *string) {
				return out.ClusterVersions, out.NextToken
			})
		for _, v := range all {
			if v.VersionStatus != "UNSUPPORTED" {
				versions = append(versions, aws.ToString(v.ClusterVersion))
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(versions))), err
	}
	usual, err := list(nil)
	all, failed := list(new(true))
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	if len(all) < 2 {
		return fmt.Errorf("EKS offers only the versions %v", all)
	}
	r.offered, r.versions = all, all[len(all)-2:]
	r.report.answer("HideExtended", len(usual) < len(all), "%d of %d versions were listed", len(usual), len(all))
	return nil
}

func (r *run) upload(ctx context.Context, name string, body []byte) (key string, err error) {
	key = r.name + "/" + name
	in := &s3.PutObjectInput{Bucket: &r.Bucket, Key: &key, Body: bytes.NewReader(body), ExpectedBucketOwner: &r.Account}
	_, err = r.s3.PutObject(ctx, in)
	return key, err
}

// nested uploads a template, and declares a stack of it.
func (r *run) nested(ctx context.Context, resources object) (object, error) {
	body := []byte(templateOf(resources))
	key, err := r.upload(ctx, fmt.Sprintf("%x.json", sha256.Sum256(body)), body)
	domain := "amazonaws.com"
	if strings.HasPrefix(r.Config.Region, "cn-") {
		domain += ".cn"
	}
	url := fmt.Sprintf("https://%s.s3.%s.%s/%s", r.Bucket, r.Config.Region, domain, key)
	return object{"Type": "AWS::CloudFormation::Stack", "Properties": object{"TemplateURL": url}}, err
}
