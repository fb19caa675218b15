package handler

import (
	"sync"

	"github.com/cfn-eks/cfn-eks/diff"
	"github.com/cfn-eks/cfn-eks/eksclient"
)

// cache is what a warm function keeps of a request between polls, to save calls. A cold poll does the same without it.
type cache struct {
	props   diff.Props
	subject string
	client  *eksclient.Client
	running string                 // the update that the last poll waited for
	ended   map[string]diff.Update // an update that has ended never changes
	waiting string                 // what was last logged as the wait
}

type caches struct {
	mu        sync.Mutex
	byRequest map[string]*cache
}

// mostCaches is far more requests than one function serves at a time.
const mostCaches = 64

func (c *caches) of(e Event, fresh func() *cache) *cache {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := e.StackID + e.RequestID
	if c.byRequest[key] == nil {
		if c.byRequest == nil || len(c.byRequest) >= mostCaches {
			c.byRequest = map[string]*cache{}
		}
		c.byRequest[key] = fresh()
		c.byRequest[key].ended = map[string]diff.Update{}
	}
	return c.byRequest[key]
}
