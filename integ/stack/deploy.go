package stack

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/template"
)

// Stack is a stack and those nested in it. Clusters and profiles go to their provider;
// other resources exist at once, as far as a cluster can tell.
type Stack struct {
	*World
	Name string
	// Via, if set, is the function that gets every request, whatever the ServiceToken.
	Via string
	// EnforceIAM limits the stack's roles to their policies.
	EnforceIAM bool
	// Prepare may edit an event, or choose its request's id, before it is sent.
	Prepare func(*Request, map[string]any)

	app       *template.App
	resources map[string]*resource
	order     []string // the keys of resources, each after those it depends on
	stackIDs  map[string]string
	sent      []*Request
	undoing   *operation
	current   atomic.Pointer[Request]
	cancelled atomic.Bool
}

// resource is a resource as deployed. A change makes a new one.
type resource struct {
	key, path, logicalID, stackID, typ string

	id                     string
	props                  map[string]any
	attributes             map[string]string
	retain, retainReplaced bool
	secret                 bool // props holds a NoEcho value
}

func (r *resource) custom() bool { return diff.ResourceOf(r.typ) != "" }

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

// NewStack returns a stack that has yet to be created.
func (w *World) NewStack(name string) *Stack {
	return &Stack{World: w, Name: name, resources: map[string]*resource{}, stackIDs: map[string]string{}}
}

// PhysicalID is the id of the resource at a path, if it exists.
func (s *Stack) PhysicalID(path string) string { return s.at(path).id }

// Attributes are those of the resource at a path.
func (s *Stack) Attributes(path string) map[string]string { return s.at(path).attributes }

// Clusters gives the properties of each cluster, by its path.
func (s *Stack) Clusters() map[string]map[string]any {
	all := map[string]map[string]any{}
	for _, r := range s.resources {
		if diff.ResourceOf(r.typ) == diff.Cluster {
			all[r.path] = r.props
		}
	}
	return all
}

func (s *Stack) at(path string) *resource {
	for _, r := range s.resources {
		if r.path == path {
			return r
		}
	}
	return &resource{}
}

// operation is what a deployment has done so far.
type operation struct {
	before   map[string]*resource
	tried    map[string]*resource // custom resources that were sent an Update, with their new properties
	made     []*resource          // what a rollback deletes
	replaced []*resource          // what success deletes
}

// Deploy creates or updates the stack. With thenFail, another resource fails after all of the app's.
func (s *Stack) Deploy(app *template.App, thenFail bool) (Outcome, error) {
	verb := "UPDATE"
	if s.app == nil {
		verb = "CREATE"
	}
	oldApp, oldOrder := s.app, s.order
	op := &operation{before: s.resources, tried: map[string]*resource{}}
	s.bind(app)
	s.app, s.resources, s.order, s.sent = app, maps.Clone(s.resources), nil, nil
	s.setStatus(verb + "_IN_PROGRESS")

	ok := true
	for _, declared := range app.Resources() {
		if ok = s.apply(op, declared); !ok || app.Err() != nil {
			break
		}
	}
	if err := app.Err(); err != nil {
		return Outcome{}, err
	}
	if s.cancelled.Swap(false) || thenFail || !ok {
		s.app, s.order = cmp.Or(oldApp, app), oldOrder
		outcome := s.rollBack(op, verb)
		s.app = oldApp
		return outcome, nil
	}

	for _, key := range oldOrder {
		if !slices.Contains(s.order, key) {
			delete(s.resources, key)
			if !op.before[key].retain {
				op.replaced = append(op.replaced, op.before[key])
			}
		}
	}
	if verb == "UPDATE" {
		s.setStatus("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
	}
	s.deleteAll(op.replaced) // a failure here is reported, and the update succeeds
	for name, value := range app.Exported() {
		s.exports[name] = template.Text(value())
	}
	return s.finish(verb + "_COMPLETE"), app.Err()
}

func (s *Stack) apply(op *operation, declared *template.Resource) bool {
	r := s.evaluate(declared)
	old := op.before[r.key]
	s.order = append(s.order, r.key)
	if !r.custom() {
		s.identify(r, old, declared)
		s.install(r)
		return true
	}

	var req *Request
	switch {
	case old == nil:
		req = s.send("Create", r, nil)
		r.id = cmp.Or(req.ReportedID, s.Name+"-"+r.logicalID+"-1A2B3C4D5E6F7")
	case old.typ != r.typ || s.Via == "" && old.props["ServiceToken"] != r.props["ServiceToken"]:
		s.sent = append(s.sent, &Request{Type: "Update", Resource: r.path, Answer: Answer{Status: "FAILED", Reason: "Modifying the service token or type is not allowed"}})
		return false
	case reflect.DeepEqual(old.props, r.props):
		r.id, r.attributes, s.resources[r.key] = old.id, old.attributes, r
		return true
	default:
		r.id = old.id
		req = s.send("Update", r, old.props)
		r.id, op.tried[r.key] = cmp.Or(req.ReportedID, old.id), r
	}
	// A new id counts as a replacement even beside FAILED (aws-cdk#4310).
	if old == nil && !r.retain || old != nil && r.id != old.id {
		op.made = append(op.made, r)
	}
	if old != nil && r.id != old.id && !r.retainReplaced {
		op.replaced = append(op.replaced, old)
	}
	r.attributes, s.resources[r.key] = req.Data, r
	return req.OK() && !s.cancelled.Load()
}

func (s *Stack) rollBack(op *operation, verb string) Outcome {
	prefix := strings.TrimPrefix(verb+"_ROLLBACK", "CREATE_")
	s.undoing = op
	s.setStatus(prefix + "_IN_PROGRESS")
	s.resources = maps.Clone(op.before)
	for _, key := range s.order {
		old, tried := op.before[key], op.tried[key]
		if !old.custom() {
			s.install(old)
		}
		if tried == nil || tried.id != old.id && !s.UndoReplacementByUpdate {
			continue
		}
		back := *old
		back.id = tried.id
		req := s.send("Update", &back, tried.props)
		if !req.OK() {
			return s.finish(prefix + "_FAILED")
		}
		back.id, back.attributes, s.resources[key] = req.ReportedID, req.Data, &back
		// Cleanup deletes whichever the rollback did not report.
		op.made = slices.DeleteFunc(op.made, func(r *resource) bool { return r.key == key && r.id == back.id })
		if back.id != old.id {
			op.made = append(op.made, old)
		}
	}
	if verb == "UPDATE" {
		s.setStatus("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
	}
	if !s.deleteAll(op.made) && verb == "CREATE" {
		return s.finish(prefix + "_FAILED")
	}
	return s.finish(prefix + "_COMPLETE")
}

// ContinueRollback tries a failed rollback again.
func (s *Stack) ContinueRollback() Outcome {
	s.sent = nil
	return s.rollBack(s.undoing, "UPDATE")
}

func (s *Stack) deleteAll(resources []*resource) (ok bool) {
	ok = true
	for _, r := range slices.Backward(resources) {
		if r.custom() {
			ok = s.send("Delete", r, nil).OK() && ok
		}
	}
	return ok
}

// Destroy deletes the stack.
func (s *Stack) Destroy() Outcome {
	s.sent = nil
	s.setStatus("DELETE_IN_PROGRESS")
	for _, key := range slices.Backward(s.order) {
		if r := s.resources[key]; r != nil && !r.retain && !s.deleteAll([]*resource{r}) {
			return s.finish("DELETE_FAILED")
		}
		delete(s.resources, key)
	}
	return s.finish("DELETE_COMPLETE")
}
