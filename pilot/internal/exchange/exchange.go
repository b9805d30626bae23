// Package exchange keeps a pilot's map outputs, serves them, and gathers others' for its reducers.
// It moves their bytes without decoding them.
package exchange

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/disk"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/pilot/internal/scratch"
)

// An Exchange is one pilot's end of every shuffle.
type Exchange struct {
	mesh *mesh.Mesh
	dir  *scratch.Dir

	mu     sync.Mutex
	phases map[api.PhaseID]*phase
}

type phase struct {
	// Readers keep their place in these lists, so an output that is dropped leaves a nil.
	made, adopted []*Output

	sources map[api.NodeID]*source
	copies  bool          // sources' adopted outputs are to be fetched too
	changed chan struct{} // closed and replaced when the sources change
}

// An Output is the file that a map wrote: a segment for each reducer, end to end.
type Output struct {
	Attempt  api.AttemptID
	Adopted  bool
	Path     string
	Segments []api.Segment
	offsets  []int64 // of each segment, and of the end
}

// Size is the size of the file.
func (o *Output) Size() (size int64) {
	for _, segment := range o.Segments {
		size += segment.Length
	}
	return size
}

// New returns an exchange that answers on m.
func New(m *mesh.Mesh, dir *scratch.Dir) *Exchange {
	e := &Exchange{mesh: m, dir: dir, phases: map[api.PhaseID]*phase{}}
	m.HandleStream(api.Fetch, e.serveFetch)
	m.HandleStream(api.ReadOutput, e.serveOutput)
	return e
}

func (e *Exchange) phase(id api.PhaseID) *phase {
	if e.phases[id] == nil {
		e.phases[id] = &phase{sources: map[api.NodeID]*source{}, changed: make(chan struct{})}
	}
	return e.phases[id]
}

func (p *phase) list(adopted bool) *[]*Output {
	if adopted {
		return &p.adopted
	}
	return &p.made
}

// Add takes over a map output, whose size has been counted.
func (e *Exchange) Add(output *Output) {
	output.offsets = make([]int64, len(output.Segments)+1)
	for i, segment := range output.Segments {
		output.offsets[i+1] = output.offsets[i] + segment.Length
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	list := e.phase(output.Attempt.Phase).list(output.Adopted)
	*list = append(*list, output)
}

// Held returns the size of all map outputs.
func (e *Exchange) Held() (size int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range e.phases {
		for _, output := range slices.Concat(p.made, p.adopted) {
			if output != nil {
				size += output.offsets[len(output.Segments)]
			}
		}
	}
	return size
}

// Drop removes an attempt's output, if it has one.
func (e *Exchange) Drop(attempt api.AttemptID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.phases[attempt.Phase]; p != nil {
		e.dropFrom(p, func(o *Output) bool { return o.Attempt == attempt })
	}
}

func (e *Exchange) dropFrom(p *phase, match func(*Output) bool) {
	for _, list := range [][]*Output{p.made, p.adopted} {
		for i, output := range list {
			if output != nil && match(output) {
				list[i] = nil
				e.dir.Discard(output.Path, output.Size())
			}
		}
	}
}

// Take hands over a phase's outputs, with their files.
func (e *Exchange) Take(id api.PhaseID) (outputs []*Output) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.phases[id]; p != nil {
		for _, output := range slices.Concat(p.made, p.adopted) {
			if output != nil {
				outputs = append(outputs, new(*output)) // a fetch may still be reading the original
			}
		}
		p.made, p.adopted = nil, nil
	}
	return outputs
}

// End removes all that is left of the phases that match.
func (e *Exchange) End(match func(api.PhaseID) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for id, p := range e.phases {
		if match(id) {
			e.dropFrom(p, func(*Output) bool { return true })
			p.forgetSources()
			delete(e.phases, id)
		}
	}
}

// outputs returns the outputs that a request is for, and the Skip of the next request.
func (e *Exchange) outputs(request api.FetchRequest) (outputs []*Output, next int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.phases[request.Phase]
	if p == nil {
		return nil, request.Skip
	}
	list := *p.list(request.Copies)
	for _, output := range list[min(max(request.Skip, 0), len(list)):] {
		if output != nil && request.Part >= 0 && request.Part < len(output.Segments) {
			outputs = append(outputs, output)
		}
	}
	return outputs, len(list)
}

func (e *Exchange) serveFetch(_ context.Context, _ mesh.Caller, request api.FetchRequest) (api.Fetched, mesh.Download, error) {
	outputs, next := e.outputs(request)
	fetched := api.Fetched{Next: next}
	var size int64
	for _, output := range outputs {
		fetched.Segments = append(fetched.Segments, output.Segments[request.Part])
		size += output.Segments[request.Part].Length
	}
	if fetched.WithBytes = size <= request.Room; !fetched.WithBytes {
		return fetched, mesh.Download{}, nil
	}
	return fetched, mesh.Download{Size: size, Send: func(w io.Writer) error {
		for _, output := range outputs {
			if err := output.send(w, request.Part, request.Part+1, blocks.Copy); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

func (e *Exchange) find(request api.OutputRequest) *Output {
	e.mu.Lock()
	defer e.mu.Unlock()
	if p := e.phases[request.Phase]; p != nil {
		for _, o := range slices.Concat(p.made, p.adopted) {
			if o != nil && o.Attempt.Index == request.Map && o.Segments[0].Digest == request.Digest {
				return o
			}
		}
	}
	return nil
}

func (e *Exchange) serveOutput(_ context.Context, _ mesh.Caller, request api.OutputRequest) ([]api.Segment, mesh.Download, error) {
	output := e.find(request)
	if output == nil || request.Part < api.AllParts || request.Part >= len(output.Segments) {
		return nil, mesh.Download{}, api.Errorf(api.NotFound, "the output of map %d is not here", request.Map)
	}
	from, to := request.Part, request.Part+1
	if request.Part == api.AllParts {
		from, to = 0, len(output.Segments)
	}
	return output.Segments[from:to], mesh.Download{Size: output.offsets[to] - output.offsets[from], Send: func(w io.Writer) error {
		return output.send(w, from, to, copyLightly)
	}}, nil
}

// copyLightly copies with a small buffer, for streams of which hundreds are open at once.
func copyLightly(to io.Writer, from io.Reader, size int64) error {
	n, err := io.CopyBuffer(struct{ io.Writer }{to}, io.LimitReader(from, size), make([]byte, 16<<10))
	if err == nil && n < size {
		return io.ErrUnexpectedEOF
	}
	return err
}

// send writes the segments of the parts from one up to another.
func (o *Output) send(w io.Writer, from, to int, copyBytes func(io.Writer, io.Reader, int64) error) error {
	size := o.offsets[to] - o.offsets[from]
	if size == 0 {
		return nil
	}
	file, err := os.Open(o.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	return copyBytes(w, io.NewSectionReader(file, o.offsets[from], size), size)
}

// Adopt copies another pilot's map output to a file whose size is counted.
func (e *Exchange) Adopt(ctx context.Context, order api.Adopt) (*Output, error) {
	request := api.OutputRequest{Phase: order.Attempt.Phase, Map: order.Attempt.Index, Digest: order.Digest, Part: api.AllParts}
	segments, data, err := e.mesh.Stream(ctx, order.From, api.ReadOutput, request, mesh.Extras{Stall: slowSource})
	if err != nil {
		return nil, err
	}
	defer data.Close()
	output := &Output{Attempt: order.Attempt, Adopted: true, Segments: segments}
	if len(segments) == 0 {
		return nil, api.Errorf(api.Invalid, "%s sent a map output with no parts", order.From.ID)
	}
	if err := e.dir.Quota.Take(output.Size()); err != nil {
		return nil, err
	}
	file, err := e.dir.NewFile("map")
	if err != nil {
		e.dir.Quota.Adjust(-output.Size())
		return nil, err
	}
	output.Path = file.Name()
	if err := cmp.Or(blocks.Copy(file, data, output.Size()), file.Close()); err != nil {
		e.dir.Discard(output.Path, output.Size())
		return nil, disk.Explain(e.dir.Path, err)
	}
	return output, nil
}
