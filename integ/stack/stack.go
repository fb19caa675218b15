package stack

import (
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Stack is the stacks of an app, and those nested in them. Clusters, profiles and extra hours go
// to their provider; other resources exist at once, as far as a cluster can tell.
// Resources are deployed one at a time.
type Stack struct {
	*World
	Name string
	// Via, if set, is the function that gets every request, whatever the ServiceToken.
	Via string
	// EnforceIAM limits the stack's roles to their policies.
	EnforceIAM bool
	// Prepare may edit an event, or choose its request's id, before it is sent.
	Prepare func(*Request, map[string]any)
	// Inherited says that a creation stands for a stack with a past, whose node groups may be of an AMI type that has ended.
	Inherited bool
	// NoRollback leaves a failed operation in place, for another Deploy or for RollbackStack.
	NoRollback bool
	// RetainExceptOnCreate makes a rollback delete what its deployment created, even with DeletionPolicy: Retain.
	RetainExceptOnCreate bool
	// FailAt is the path of a resource at which each Deploy fails, before that resource is touched.
	FailAt string

	units      map[string]*unit // by the key of their template
	tops       []*unit          // the top-level ones, in the order of their first deployment
	halted     *unit            // the top-level one whose operation failed last
	named      int              // how many units have needed a name of their own
	applied    int              // the last resource's turn
	unanswered string           // why evaluation fails: it asked for an attribute that a custom resource did not return
	sent       []*Request
	current    atomic.Pointer[Request]
	cancelled  atomic.Bool
}

// unit is one stack to CloudFormation, top-level or nested.
type unit struct {
	key, id, status string
	parent          *unit
	contents
	*deployment // nil while it rests on a good template
}

// contents is a template and the resources that stand for it.
type contents struct {
	template   string
	parameters map[string]string
	held       map[string]*resource // by logical id
}

// deployment is all that has happened to a stack since it last rested on a good template.
// With rollback disabled, that can be several attempts.
type deployment struct {
	before    contents
	first     bool                 // it creates the stack
	wanted    []*template.Resource // by the latest attempt
	touched   map[string]bool      // the logical ids whose update has begun
	unstarted map[string]*resource // updates that the latest attempt did not reach
	left      []*resource          // what exists and is no longer held: for the cleanup
	undos     []undo               // what a rollback has still to do
}

func (u *unit) find(logicalID string) *resource {
	if u == nil {
		return nil
	}
	return u.held[logicalID]
}

// NewStack returns a stack that has yet to be created.
func (w *World) NewStack(name string) *Stack {
	return &Stack{World: w, Name: name, units: map[string]*unit{}}
}

func (s *Stack) newUnit(t *template.Stack) *unit {
	u := &unit{key: t.Key(), contents: contents{held: map[string]*resource{}}}
	name := s.Name
	s.serial++
	if t.Parent != nil {
		u.parent = s.units[t.Parent.Stack.Key()]
		name = nestedName(strings.Split(u.parent.id, "/")[1], t.Parent.ID, s.serial)
	} else if s.tops = append(s.tops, u); len(s.tops) > 1 {
		s.named++
		name += "-" + strconv.Itoa(s.named)
	}
	u.id = s.Sim.ARN("cloudformation", fmt.Sprintf("stack/%s/%08x-0000-4000-8000-000000000000", name, s.serial))
	return u
}

// nestedName joins three parts, as CloudFormation does. To fit 128 characters it cuts the longer of the first two, and then both.
func nestedName(parent, logicalID string, serial int) string {
	const room = 128 - len("--") - 13
	parent = parent[:min(len(parent), max(room/2, room-len(logicalID)))]
	return fmt.Sprintf("%s-%s-%013X", parent, logicalID[:min(len(logicalID), room-len(parent))], serial)
}

// all yields every resource that is held, in no order.
func (s *Stack) all(yield func(*resource) bool) {
	for _, u := range s.units {
		for _, r := range u.held {
			if !yield(r) {
				return
			}
		}
	}
}

func (s *Stack) at(path string) *resource {
	for r := range s.all {
		if r.path == path {
			return r
		}
	}
	return &resource{}
}

// PhysicalID is the id of the resource at a path, if it exists. A nested stack's is its stack id.
func (s *Stack) PhysicalID(path string) string { return s.at(path).id }

// Attributes are those of the resource at a path.
func (s *Stack) Attributes(path string) map[string]string { return s.at(path).attributes }

// Clusters gives the properties of each cluster, by its path.
func (s *Stack) Clusters() map[string]map[string]any {
	all := map[string]map[string]any{}
	for r := range s.all {
		if diff.ResourceOf(r.typ) == diff.Cluster && r.typ != extraHour {
			all[r.path] = r.props
		}
	}
	return all
}

// Outcome is how an operation ended.
type Outcome struct {
	Status   string
	Requests []*Request
}

// OK reports whether the operation did what was asked.
func (o Outcome) OK() bool {
	return strings.HasSuffix(o.Status, "_COMPLETE") && !strings.Contains(o.Status, "ROLLBACK")
}

// Reasons joins the reasons of the requests that failed.
func (o Outcome) Reasons() string {
	var reasons []string
	for _, r := range o.Requests {
		if !r.OK() {
			reasons = append(reasons, r.Reason)
		}
	}
	return strings.Join(reasons, "\n")
}
