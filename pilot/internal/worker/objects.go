package worker

import (
	"context"
	"errors"
	"math"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
)

const (
	// parallelUploads lets the process write a file while the one before it is being finished.
	parallelUploads = 2
	parallelChecks  = 16
)

var storePatience = external.Patience{For: time.Minute}

// ask waits for a leader for as long as the attempt lasts, since nobody else can answer.
func (w *Worker) ask[Request, Response any](ctx context.Context, endpoint api.Endpoint[Request, Response], request Request) (Response, error) {
	return w.Leader.WithPatience(math.MaxInt64).Call(ctx, endpoint, request)
}

func (e *execution) source(in *api.TaskInput) external.Source {
	return external.Source{
		Name: in.File.Path, Size: in.File.Size, Object: *in.File.Object, Patience: storePatience,
		Sign: func(ctx context.Context) (api.Secret, error) {
			return e.ask(ctx, api.SignInput, api.SignRequest{Attempt: e.task.Attempt, Input: in.Piece.Input})
		},
	}
}

// checkInputs fails if an input that was read in place has changed meanwhile.
func (e *execution) checkInputs(ctx context.Context) error {
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(parallelChecks)
	for i := range e.task.Inputs {
		switch in := &e.task.Inputs[i]; {
		case !in.File.InPlace || i > 0 && in.Piece.Input == e.task.Inputs[i-1].Piece.Input:
		case in.File.Object != nil:
			checks.Go(func() error { return e.source(in).Check(ctx) })
		default:
			checks.Go(func() error { return external.CheckUnchanged(in.File) })
		}
	}
	return checks.Wait()
}

// uploads are an attempt's files on their way to an object store. They may go on after its process has finished.
type uploads struct {
	*errgroup.Group
	ctx  context.Context
	stop context.CancelFunc
	// abort ends the process.
	abort context.CancelCauseFunc
	// held is the memory of their parts, which counts as the task's.
	held *atomic.Int64
}

var memoryLimit sync.Mutex

// hold moves the pilot's own limit along, or the collector would run all the time to free what is in use.
func (u uploads) hold(bytes int64) {
	u.held.Add(bytes)
	memoryLimit.Lock()
	defer memoryLimit.Unlock()
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		debug.SetMemoryLimit(limit + bytes)
	}
}

func newUploads(ctx context.Context, abort context.CancelCauseFunc) uploads {
	u := uploads{abort: abort, held: new(atomic.Int64)}
	ctx, u.stop = context.WithCancel(ctx)
	u.Group, u.ctx = errgroup.WithContext(ctx)
	u.SetLimit(parallelUploads)
	return u
}

// end waits for the uploads, or if the process has failed stops them. It returns the failure that came first.
func (u uploads) end(failure error) error {
	defer u.stop()
	if failure != nil {
		u.stop()
	}
	if err := u.Wait(); err != nil && (failure == nil || !errors.Is(err, context.Canceled)) {
		return uploadError{err}
	}
	return failure
}

// An uploadError is no fault of the task's input.
type uploadError struct{ error }

func (e uploadError) Unwrap() error { return e.error }

// upload returns a pipe whose content becomes one of the attempt's objects, so that it takes no disk.
func (e *execution) upload(name string) (*os.File, error) {
	pipe, processEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	widenPipe(processEnd, inputBuffer)
	e.uploads.Go(func() error {
		ctx := e.uploads.ctx
		defer pipe.Close()
		defer context.AfterFunc(ctx, func() { pipe.Close() })()
		e.waiting.Add(1)
		defer e.waiting.Add(-1)
		err := e.send(ctx, name, awaited{pipe, e})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			e.uploads.abort(err)
		}
		return err
	})
	return processEnd, nil
}

func (e *execution) send(ctx context.Context, name string, data awaited) error {
	shown, request := e.task.Output.Path+"/"+name, api.UploadRequest{Attempt: e.task.Attempt, Name: name}
	err := storePatience.Retry(ctx, shown, func() (err error) {
		request.ID, err = e.ask(ctx, api.BeginUpload, request)
		return err
	})
	if err != nil {
		return err
	}
	request.ETags, err = external.Upload{Name: shown, Parallel: 1, Hold: e.uploads.hold, Patience: storePatience, Sign: func(ctx context.Context, part int) (api.Secret, error) {
		return e.ask(ctx, api.SignPart, api.UploadRequest{Attempt: request.Attempt, Name: name, ID: request.ID, Part: part})
	}}.Send(ctx, data)
	if err != nil {
		return err
	}
	return storePatience.Retry(ctx, shown, func() error {
		_, err := e.ask(ctx, api.FinishUpload, request)
		return err
	})
}

// An awaited pipe is the process's output. Only while it is read is the process, and not the store, what the task waits for.
type awaited struct {
	pipe *os.File
	e    *execution
}

func (a awaited) Read(p []byte) (int, error) {
	a.e.waiting.Add(-1)
	defer a.e.waiting.Add(1)
	return a.pipe.Read(p)
}
