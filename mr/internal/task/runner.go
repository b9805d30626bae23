// Package task runs one attempt at a time inside a job's process.
package task

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/ipc"
	"github.com/hog-grid/hog/mr/format"
	"github.com/hog-grid/hog/mr/internal/shuffle"
)

// sumsShare is the share of a task's memory that its table of sums may take: one in this many bytes.
const sumsShare = 3

// ErrUnfit is the error of a task whose host lacks something.
var ErrUnfit = errors.New("this host lacks something that the job needs")

// A Job is one stage of a chain. Map is never nil.
type Job struct {
	Map             func(*Attempt, *Input) error
	Combine, Reduce func(*Attempt, *shuffle.Groups) error
	Partition       func(key, value []byte, n int) int
	Stage           api.Stage
	In, Out         format.Format
	LooseCombine    bool
	OmitEmptyParts  bool
	ReduceApart     bool
	CutParts        bool
}

// A Runner runs the tasks of a chain, and keeps its buffers from one to the next.
type Runner struct {
	Chain  []Job
	Params map[string]string

	scanner   format.Scanner
	collector shuffle.Collector
	sums      shuffle.Sums
	writer    format.Writer
}

// run is one attempt under way.
type run struct {
	*Runner
	shared
	job    Job
	meter  *meter
	spills shuffle.Spills
	result ipc.Result
}

// Run runs one attempt. After one that fails, the runner must not be used again.
func (r *Runner) Run(task *ipc.Task, host ipc.Host) (result ipc.Result) {
	a := &run{Runner: r, task: task, params: r.Params, counters: api.Counters{}, job: r.Chain[task.Stage], meter: newMeter(host)}
	a.spills = shuffle.Spills{Compress: task.Compress, Create: func() (shuffle.File, error) { return a.meter.create(ipc.WantScratch, "") }}
	defer func() {
		if cause := recover(); cause != nil {
			// A function that trips over input that was cut short is not at fault, so an earlier error stands.
			a.fail(fmt.Errorf("panic: %v\n\n%s", cause, userFrames(debug.Stack())))
		}
		a.count("spilled.bytes", a.spills.Bytes())
		a.spills.Close()
		if a.sideDir != "" {
			sideDirs.Release(a.sideDir)
		}
		result = a.result
		if result.Counters = a.counters; a.err != nil {
			result.Error = cmp.Or(a.err.Error(), "the job returned an error with no message")
			result.BadPiece, result.Unfit = a.piece, errors.Is(a.err, ErrUnfit)
		}
	}()
	switch {
	case task.Kind == api.CountTask:
		a.countLines()
	case task.Kind == api.SampleTask:
		a.sample()
	case task.Kind == api.ReduceTask:
		a.reduce()
	case a.job.Stage.Shuffle:
		a.mapAndSort()
		a.fail(a.eachSideFile(refuseSideFile))
	default:
		a.writePart(func(part shuffle.Sink) int64 { return a.callMap(part, nil) })
	}
	return result
}

// Release gives back the memory that the runner keeps between tasks.
func (r *Runner) Release() {
	r.collector.Release()
	r.sums.Release()
}

// count adds to one of the engine's own counters.
func (a *run) count(name string, n int64) {
	if n != 0 {
		a.counters["hog."+name] += n
	}
}

func (a *run) newInput(recordLines int) *Input {
	return &Input{shared: &a.shared, format: format.InRecordsOf(recordLines, a.job.In), scanner: &a.scanner, file: inputFile{meter: a.meter}}
}

func (a *run) countLines() {
	in := a.newInput(0)
	for _, more := in.Chunk(); more; _, more = in.Chunk() {
	}
	a.result.Lines = in.records
}

func (a *run) callMap(sink shuffle.Sink, emitSum func(key, sum []byte) error) (emitted int64) {
	if a.job.Reduce == nil {
		emitSum = nil
	}
	in := a.newInput(a.task.RecordLines)
	defer in.close()
	emitted = a.call(func(t *Attempt) error { return a.job.Map(t, in) }, sink, &a.sums, emitSum)
	a.count("input.records", in.records)
	a.count("input.bytes", in.bytes)
	a.count("map.output.records", emitted)
	return emitted
}

func (a *run) sample() {
	s := newSampler()
	a.callMap(s, func(key, _ []byte) error { return s.Emit(key, nil, nil) })
	a.result.Bounds = s.bounds(a.task.Reduces)
}

func (a *run) mapAndSort() {
	plan := shuffle.Plan{
		Parts: a.task.Reduces, Ranged: a.job.Stage.Sorted, Bounds: a.task.Bounds, Partition: a.job.Partition,
		Memory: a.task.Memory - a.task.Memory/sumsShare, Spills: &a.spills,
	}
	if a.job.Combine != nil {
		refused := new(shuffle.Sums) // the map's own table may be in the middle of emptying itself
		defer refused.Release()
		plan.Loose = a.job.LooseCombine
		plan.Combine = func(groups *shuffle.Groups, sink shuffle.Sink) error {
			a.call(func(t *Attempt) error { return a.job.Combine(t, groups) }, sink, refused, nil)
			return a.err
		}
	}
	if a.fail(a.collector.Start(plan)); a.err != nil {
		return
	}
	if a.callMap(&a.collector, a.collector.EmitSum); a.err != nil {
		return
	}
	file, err := a.meter.create(ipc.WantOutput, "")
	if a.fail(err); err != nil {
		return
	}
	output, err := a.collector.Finish(file)
	a.fail(err)
	a.fail(file.Close())
	a.result.Segments, a.result.Digest = output.Segments, output.Digest
	a.count("shuffle.records", output.Records)
	a.count("shuffle.plain.bytes", output.PlainBytes)
	for _, segment := range output.Segments {
		a.count("shuffle.bytes", segment.Length)
	}
}

func (a *run) reduce() {
	a.Release()
	runs := make([]shuffle.Run, len(a.task.Segments))
	for i, segment := range a.task.Segments {
		runs[i] = shuffle.Run{
			Segment: segment,
			Open:    func() (io.ReadCloser, error) { return a.openSegment(i) },
			Damaged: func() { a.result.Damaged = &i },
		}
	}
	merger, err := a.spills.Merge(runs, a.task.Memory)
	if a.fail(err); err != nil {
		return
	}
	defer func() {
		if err := merger.Close(); err != nil {
			a.err = err // whatever the user's function made of the missing records, this is the cause
		}
	}()
	var source shuffle.Source = merger
	if a.task.SpareCore {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(3, runtime.GOMAXPROCS(0)))) // the merge, the job and the writing
	}
	if a.task.SpareCore && !a.job.ReduceApart && !slices.ContainsFunc(a.task.Segments, shuffle.HasLargeRecord) {
		ahead := shuffle.NewAhead(merger)
		defer ahead.Stop()
		source = ahead
	}
	a.writePart(func(part shuffle.Sink) int64 {
		return a.call(func(t *Attempt) error { return a.callReduce(t, source) }, part, &a.sums, nil)
	})
}

func (a *run) callReduce(t *Attempt, source shuffle.Source) error {
	if a.job.Reduce == nil {
		for r := source.Next(); r != nil && a.err == nil; r = source.Next() {
			t.Emit(r.Key(), nil, r.Value())
		}
		return nil
	}
	groups := shuffle.NewGroups(source)
	err := a.job.Reduce(t, groups)
	a.count("reduce.keys", groups.Count)
	return err
}

func (a *run) openSegment(index int) (io.ReadCloser, error) {
	extent, err := a.meter.host(ipc.Request{Want: ipc.WantSegment, Index: index})
	segment := meteredSegment{Reader: extent.File, Closer: extent.File, meter: a.meter}
	if !extent.Pipe {
		segment.Reader = io.NewSectionReader(extent.File, extent.Offset, extent.Length)
	}
	return segment, err
}
