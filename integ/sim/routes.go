package sim

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
)

func (s *Sim) routeEKS(mux *http.ServeMux) {
	route := func(pattern, name string, op operation) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.serve(w, s.read(r), "eks:"+name, func(r *request) (any, *apiError) {
				if name != "CreateCluster" { // its resource is in the body
					if err := s.authorizeEKS(r, "eks:"+name); err != nil {
						return nil, err
					}
				}
				return op(r)
			})
		})
	}
	on := func(op func(*request, *cluster) (any, *apiError)) operation {
		return func(r *request) (any, *apiError) {
			if c := s.clusters[clusterKey(r.account, r.PathValue("cluster"))]; c != nil {
				return op(r, c)
			}
			return nil, noCluster(r.PathValue("cluster"))
		}
	}
	route("POST /clusters", "CreateCluster", s.createCluster)
	route("GET /clusters", "ListClusters", s.listClusters)
	route("GET /cluster-versions", "DescribeClusterVersions", s.describeVersions)
	route("GET /clusters/{cluster}", "DescribeCluster", on(s.describeCluster))
	route("DELETE /clusters/{cluster}", "DeleteCluster", on(s.deleteCluster))
	route("POST /clusters/{cluster}/update-config", "UpdateClusterConfig", on(s.updateConfig))
	route("POST /clusters/{cluster}/updates", "UpdateClusterVersion", on(s.updateVersion))
	route("POST /clusters/{cluster}/encryption-config/associate", "AssociateEncryptionConfig", on(s.associateEncryption))
	route("GET /clusters/{cluster}/updates", "ListUpdates", on(s.listUpdates))
	route("GET /clusters/{cluster}/updates/{id}", "DescribeUpdate", on(s.describeUpdate))
	route("GET /clusters/{cluster}/node-groups", "ListNodegroups", on(s.listNodegroups))
	route("GET /clusters/{cluster}/node-groups/{nodegroup}", "DescribeNodegroup", on(s.describeNodegroup))
	route("POST /clusters/{cluster}/fargate-profiles", "CreateFargateProfile", on(s.createProfile))
	route("GET /clusters/{cluster}/fargate-profiles", "ListFargateProfiles", on(s.listProfiles))
	route("GET /clusters/{cluster}/fargate-profiles/{profile}", "DescribeFargateProfile", on(s.describeProfile))
	route("DELETE /clusters/{cluster}/fargate-profiles/{profile}", "DeleteFargateProfile", on(s.deleteProfile))
	route("GET /clusters/{cluster}/addons", "ListAddons", on(s.listAddons))
	route("GET /clusters/{cluster}/addons/{addon}", "DescribeAddon", on(s.describeAddon))
	route("GET /addons/supported-versions", "DescribeAddonVersions", s.describeAddonVersions)
	route("POST /clusters/{cluster}/insights", "ListInsights", on(s.listInsights))
	route("GET /clusters/{cluster}/insights/{id}", "DescribeInsight", on(s.describeInsight))
	route("GET /clusters/{cluster}/capabilities", "ListCapabilities", on(s.listCapabilities))
	route("GET /clusters/{cluster}/capabilities/{capability}", "DescribeCapability", on(s.describeCapability))
	route("POST /tags/{arn}", "TagResource", s.tagResource)
	route("DELETE /tags/{arn}", "UntagResource", s.untagResource)
}

func (s *Sim) routeOthers(mux *http.ServeMux) {
	query := map[string]operation{
		"sts:AssumeRole":                     s.assumeRole,
		"ec2:DescribeSubnets":                s.describeSubnets,
		"ec2:DescribeVpcs":                   s.describeVPCs,
		"ec2:DescribeSecurityGroups":         s.describeGroups,
		"ec2:DescribeSecurityGroupRules":     s.describeRules,
		"ec2:AuthorizeSecurityGroupIngress":  s.authorizeIngress,
		"ec2:RevokeSecurityGroupIngress":     s.revokeIngress,
		"cloudformation:DescribeStacks":      s.onStack(describeStack),
		"cloudformation:DescribeStackEvents": s.onStack(s.describeEvents),
		"cloudformation:GetTemplate":         s.onStack(getTemplate),
		"cloudformation:ListStackResources":  s.onStack(s.listResources),
		"cloudformation:ListExports":         s.listExports,
		"sts:GetCallerIdentity":              s.callerIdentity,
		"ec2:DescribeAvailabilityZones":      s.describeZones,
	}
	maps.Copy(query, s.stackWrites())
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, raw *http.Request) {
		r := s.read(raw)
		switch r.Header.Get("X-Amz-Target") {
		case "AWSStepFunctions.StartExecution":
			s.serve(w, r, "states:StartExecution", s.startExecution)
			return
		case "AmazonSQS.ReceiveMessage":
			s.serve(w, r, "sqs:ReceiveMessage", s.receiveMessage)
			return
		case "AmazonSQS.DeleteMessage":
			s.serve(w, r, "sqs:DeleteMessage", s.deleteMessage)
			return
		case "TrentService.DescribeKey":
			s.serve(w, r, "kms:DescribeKey", s.describeKey)
			return
		}
		r.form, _ = url.ParseQuery(string(r.body)) // what does not parse names no action
		for action, op := range query {
			if strings.HasSuffix(action, ":"+r.form.Get("Action")) {
				s.serve(w, r, action, op)
				return
			}
		}
		http.Error(w, "the simulator lacks this action", http.StatusBadRequest)
	})
	mux.HandleFunc("PUT /responses/", func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, s.read(r), "s3:PutObject", s.putResponse)
	})
	mux.HandleFunc("POST /2015-03-31/functions/{function}/invocations", s.invoke)
}
