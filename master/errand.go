package master

import (
	"context"
	"time"

	"github.com/hog-grid/hog/internal/api"
)

// An errand is the part of a call that waits for the batch system.
type errand[T any] struct {
	done   chan struct{}
	result T
	err    error
}

// runErrand starts work, or waits for it again when the call is repeated. Meanwhile it answers with api.Pending,
// since a client takes a master that is silent for one that has gone.
func (l *leader) runErrand[T any](c call, patience time.Duration, work func(context.Context) (T, error)) (result T, _ error) {
	key := [2]string{string(c.ID), c.RequestID}
	stored, running := l.pool.errands.LoadOrStore(key, &errand[T]{done: make(chan struct{})})
	e, ok := stored.(*errand[T])
	if !ok {
		return result, api.Errorf(api.Invalid, "the request has the ID of another")
	}
	if !running {
		go func() {
			ctx, cancel := context.WithTimeout(l.ctx, patience)
			defer cancel()
			e.result, e.err = work(ctx)
			close(e.done)
			time.AfterFunc(patience, func() { l.pool.errands.CompareAndDelete(key, e) }) // its caller may have left
		}()
	}
	select {
	case <-time.After(longPoll):
		return result, api.Errorf(api.Pending, "waiting for the batch system to answer the master")
	case <-e.done:
		if l.pool.errands.Delete(key); l.ctx.Err() != nil {
			return result, errNotLeader
		}
		return e.result, e.err
	}
}
