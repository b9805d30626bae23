package exchange

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/ipc"
	"github.com/hog-grid/hog/internal/mesh"
)

const (
	parallelFetches = 8
	slowSource      = 10 * time.Second
	retryPause      = 250 * time.Millisecond
	// outOfReach is how long a source may fail before its outputs are lost.
	outOfReach = 30 * time.Second
)

// A Gathering is one reducer's input. What fits its share of the disk is fetched ahead into one spool file. The
// rest stays where it is, and is streamed while the reducer merges.
type Gathering struct {
	exchange *Exchange
	attempt  api.AttemptID

	mu      sync.Mutex
	inputs  []input // by map
	missing int
	places  map[shelf]*place
	spool   *os.File
	spooled int64
	room    int64
}

// An input is one map's segment, wherever it is.
type input struct {
	api.Segment
	from   *source // nil until it has been found
	path   string  // of the local file that has it, or empty
	offset int64
}

// A place is how far a shelf has been fetched.
type place struct {
	skip, news int
	failing    time.Time
}

// Unreachable is the error of a gathering that could not get at a pilot's outputs.
type Unreachable struct {
	Source api.NodeID
	Cause  error
}

func (u *Unreachable) Error() string {
	return fmt.Sprintf("the map outputs on %s have been out of reach for %v: %v", u.Source, outOfReach, u.Cause)
}

// NewGathering prepares to gather for a reducer, with up to room bytes of disk. It must be closed.
func (e *Exchange) NewGathering(order api.Gather, room int64) *Gathering {
	return &Gathering{exchange: e, attempt: order.Attempt, inputs: make([]input, order.Maps), missing: order.Maps, places: map[shelf]*place{}, room: room}
}

// Close gives the spool's disk back.
func (g *Gathering) Close() {
	if g.spool != nil {
		g.spool.Close()
		g.exchange.dir.Discard(g.spool.Name(), g.spooled)
	}
}

// Wait fetches, as maps finish, until there is a segment from every one.
func (g *Gathering) Wait(ctx context.Context) error {
	for {
		shelves, changed := g.exchange.shelves(g.attempt.Phase)
		g.forgetGone()
		var fetches errgroup.Group
		fetches.SetLimit(parallelFetches)
		for s, news := range shelves {
			if g.places[s] == nil {
				g.places[s] = &place{}
			}
			if at := g.places[s]; at.news < news {
				fetches.Go(func() error { return g.catchUp(ctx, s, at, news) })
			}
		}
		err := fetches.Wait()
		if g.missing == 0 {
			return nil
		}
		if err != nil {
			return err
		}
		var retry <-chan time.Time
		for s, news := range shelves {
			if g.places[s].news < news {
				retry = time.After(retryPause)
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-retry:
		}
	}
}

// forgetGone gives up the segments that were left on pilots which have since lost them.
func (g *Gathering) forgetGone() {
	for i, in := range g.inputs {
		local := in.from != nil && in.from.ID == g.exchange.mesh.Self().ID
		if in.from != nil && in.Length > 0 && (in.path == "" || local) && in.from.gone.Err() != nil {
			g.inputs[i] = input{}
			g.missing++
			clear(g.places) // another copy may have been passed over
		}
	}
}

func (g *Gathering) catchUp(ctx context.Context, s shelf, at *place, news int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.gone, cancel)()
	started := time.Now()
	next, err := g.fetch(ctx, s.source, api.FetchRequest{Phase: g.attempt.Phase, Part: g.attempt.Index, Copies: s.copies, Skip: at.skip})
	switch {
	case err == nil:
		*at = place{skip: next, news: news}
	case at.failing.IsZero():
		at.failing = started
	case time.Since(at.failing) > outOfReach && ctx.Err() == nil:
		return &Unreachable{s.ID, err}
	}
	return nil
}

func (g *Gathering) fetch(ctx context.Context, from *source, request api.FetchRequest) (next int, err error) {
	if from.ID == g.exchange.mesh.Self().ID {
		outputs, next := g.exchange.outputs(request)
		for _, o := range outputs {
			g.exchange.mesh.CountLocal(ctx, o.Segments[request.Part].Length)
			g.found(input{Segment: o.Segments[request.Part], from: from, path: o.Path, offset: o.offsets[request.Part]})
		}
		return next, nil
	}
	g.mu.Lock()
	// The last quarter of the disk is left to the maps that this reducer may be waiting for.
	quota := g.exchange.dir.Quota
	request.Room = max(0, min(g.room-g.spooled, quota.Room()-quota.Capacity()/4))
	g.mu.Unlock()
	fetched, data, err := g.exchange.mesh.Stream(ctx, from.Node, api.Fetch, request, mesh.Extras{Stall: slowSource})
	if err != nil {
		return 0, err
	}
	defer data.Close()
	var size int64
	for _, segment := range fetched.Segments {
		size += segment.Length
	}
	var path string
	var offset int64
	if fetched.WithBytes && size > 0 {
		if path, offset = g.reserve(size); path != "" {
			if err := blocks.Copy(io.NewOffsetWriter(g.spool, offset), data, size); err != nil {
				return 0, err // the room is used up, so a retry may stream
			}
		}
	}
	for _, segment := range fetched.Segments {
		g.found(input{Segment: segment, from: from, path: path, offset: offset})
		offset += segment.Length
	}
	return fetched.Next, nil
}

// reserve returns a place in the spool, or no path if there is no room.
func (g *Gathering) reserve(size int64) (path string, offset int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.spool == nil {
		g.spool, _ = g.exchange.dir.NewFile("gather") // without one, everything is streamed
	}
	if g.spool == nil || g.spooled+size > g.room || g.exchange.dir.Quota.Take(size) != nil {
		return "", 0
	}
	g.spooled += size
	return g.spool.Name(), g.spooled - size
}

func (g *Gathering) found(in input) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if in.Map >= 0 && in.Map < len(g.inputs) && g.inputs[in.Map].from == nil {
		g.inputs[in.Map] = in
		g.missing--
	}
}

// Segments returns the reducer's input, once Wait has returned nil.
func (g *Gathering) Segments() []api.Segment {
	segments := make([]api.Segment, len(g.inputs))
	for i, in := range g.inputs {
		segments[i] = in.Segment
	}
	return segments
}

// Source returns the pilot that a segment came from.
func (g *Gathering) Source(index int) api.Node { return g.inputs[index].from.Node }

// Open returns a segment as an extent of a local file or, if it was left where it is, as a stream.
func (g *Gathering) Open(ctx context.Context, index int) (ipc.Extent, io.ReadCloser, error) {
	in := g.inputs[index]
	if in.path != "" {
		file, err := os.Open(in.path)
		return ipc.Extent{File: file, Offset: in.offset, Length: in.Length}, nil, err
	}
	request := api.OutputRequest{Phase: g.attempt.Phase, Map: in.Map, Digest: in.Digest, Part: g.attempt.Index}
	_, data, err := g.exchange.mesh.Stream(ctx, in.from.Node, api.ReadOutput, request, mesh.Extras{})
	return ipc.Extent{Length: in.Length}, data, err
}
