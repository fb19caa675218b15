package preview

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Handler is who acts on a cluster's properties. It is left out for the types that only cfn-eks serves.
type Handler string

// The handlers.
const (
	OurHandler     Handler = "cfn-eks"
	CDKHandler     Handler = "cdk"
	NativeHandler  Handler = "cloudformation"
	UnknownHandler Handler = "unknown"
)

// handlerOf follows a CDK cluster's ServiceToken through the provider framework to the function behind it,
// as one version of the app declares that.
func (c *comparison) handlerOf(r *template.Resource, version map[string]*template.Resource) Handler {
	if r.Type != "Custom::AWSCDK-EKS-Cluster" {
		return ""
	}
	function := c.function(version, c.declaration(r).raw["ServiceToken"])
	if function != nil {
		behind := template.Field(function.Property("Environment"), "Variables", "USER_ON_EVENT_FUNCTION_ARN")
		function = cmp.Or(c.function(version, behind), function)
	}
	if function == nil {
		return UnknownHandler
	}
	entry, isBinary := plain(function.Property("Handler")), strings.HasPrefix(plain(function.Property("Runtime")), "provided.")
	switch {
	case isBinary && strings.TrimPrefix(entry, "cfn.") == "onEvent":
		return OurHandler
	case !isBinary && entry == "index.onEvent":
		return CDKHandler
	}
	return UnknownHandler
}

func (c *comparison) function(version map[string]*template.Resource, arn any) *template.Resource {
	function := c.named[plain(arn)]
	if function == nil {
		return nil
	}
	return cmp.Or(version[function.Key()], function)
}

// What makes the handler of aws-cdk-lib 2.278 create a new cluster. It asks for no confirmation.
var cdkReplacesOn = []replacer{
	{path: pName}, {path: pRole},
	{path: "Config.accessConfig.bootstrapClusterCreatorAdminPermissions", absent: "true"},
	{path: "Config.bootstrapSelfManagedAddons", absent: "true"},
}

// checkHandler corrects the plan of an update that cfn-eks will not get.
func (c *comparison) checkHandler(e *Entry, old, r *template.Resource) {
	before, after := c.declaration(old), c.declaration(r)
	if e.Handler != "" && !reflect.DeepEqual(before.raw, after.raw) {
		checkRequest(e, before, after, c.handlerOf(old, c.before))
	}
	if e.Handler == CDKHandler && c.handlerOf(old, c.before) == OurHandler {
		e.hazard(DropsProtection, "", "the CDK's own handler takes over, and it replaces a cluster without confirmation")
	}
}

func checkRequest(e *Entry, before, after *declaration, former Handler) {
	causes, certain := replacingChanges(before, after, cdkReplacesOn)
	keepsName := after.props.Name() != "" && after.props.Name() == before.props.Name()
	switch {
	case e.Handler == OurHandler && former == CDKHandler:
		e.note(diff.Warning, "", "this also adopts cfn-eks, so the CDK's handler may get its rollback: deploy useCfnEks alone first")
	case e.Handler == OurHandler:
	case e.Handler == UnknownHandler && len(causes) > 0 && !keepsName:
		e.hazard(Unknown, causes[0].Path, "if the CDK's own handler gets this, it replaces the cluster unasked: plan the whole cdk.out")
	case e.Handler == UnknownHandler:
	case len(causes) > 0 && keepsName && certain:
		e.restart(diff.Refused, causes)
		e.refuse(pName, "the CDK's own handler would replace the cluster, and cannot while it keeps its name")
	case len(causes) > 0 && !keepsName:
		e.replaceUnasked(causes, certain, "the CDK's own handler")
	default:
		e.note(diff.Note, "", "this is what cfn-eks would do: call useCfnEks to have it")
		if slices.ContainsFunc(e.Steps, beyondTheCDK) || countUpdates(e.Steps) > 1 || e.Verdict == diff.Refused {
			e.hazard(Unknown, "", "the CDK's own handler makes one update in a deployment, and rejects or ignores some kinds")
		}
	}
}

func beyondTheCDK(s Step) bool {
	known := []diff.Type{
		diff.Tag, diff.Untag, diff.Upgrade, diff.Logging, diff.Endpoint, diff.Network, diff.Authentication, diff.Protection, diff.Tier,
	}
	return !slices.Contains(known, s.typ)
}

func countUpdates(steps []Step) (n int) {
	for _, s := range steps {
		if s.TypicalSeconds > 0 {
			n++
		}
	}
	return n
}

// replacer is a property whose every change makes another handler replace a cluster.
type replacer struct {
	path   string
	absent any // what it takes a missing one for
}

// replacingChanges lists the properties that change, and whether any of them is sure to.
func replacingChanges(before, after *declaration, properties []replacer) (causes []diff.Change, certain bool) {
	for _, p := range properties {
		was, is := p.read(before.marked), p.read(after.marked)
		if a, b := template.Reveal(was), template.Reveal(is); !reflect.DeepEqual(a, b) {
			causes = append(causes, distinct(diff.Change{Path: p.path, Before: template.Text(was), After: template.Text(is)}))
			certain = certain || template.Known(a) && template.Known(b)
		}
	}
	return causes, certain
}

func (p replacer) read(value any) any {
	for key := range strings.SplitSeq(p.path, ".") {
		if _, isMap := value.(map[string]any); !isMap && value != nil {
			return value // what holds the property is not known
		}
		value = template.Field(value, key)
	}
	if value == nil {
		return p.absent
	}
	return value
}

// replaceUnasked turns the entry into a replacement that needs no confirmation.
func (e *Entry) replaceUnasked(causes []diff.Change, certain bool, by string) {
	e.restart(diff.Replace, causes)
	will := "will"
	if !certain {
		e.Verdict, e.MayDestroy, will = diff.Undecided, true, "may"
	}
	e.note(diff.Warning, causes[0].Path, by, will, "replace the cluster with a new, empty one, and asks for no confirmation")
}
