// Package submit builds a job, stages what it needs, and watches it.
package submit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// A Submitter starts jobs on one cluster.
type Submitter struct {
	Leader *client.Client
	Paths  volume.Resolver
	// Embedded is set when the pilot is in this process, and so sees every local file.
	Embedded bool
	// Progress watches what is copied to the cluster for a job.
	Progress volume.Progress
}

// A Request is a job to be run. Of its Spec, the name, the stages and the output are filled in.
type Request struct {
	Program *Program
	Inputs  []Input
	Files   Files
	Output  string
	Spec    api.JobSpec
	// Detached means that nobody will be there when the job ends.
	Detached bool
	// Warnings are for the user to hear before the job starts.
	Warnings []string
}

func (r *Request) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// A Job is one that has been submitted.
type Job struct {
	ID api.JobID
	// Progress watches the copying of an output to this machine.
	Progress volume.Progress

	submitter Submitter
	output    api.Output
	account   *api.S3Account
}

func (s Submitter) inPlace(p volume.Path) bool {
	return p.Place == volume.Shared || p.Place == volume.Local && s.Embedded
}

// Submit checks a job's paths, copies in what is local, and starts it.
func (s Submitter) Submit(ctx context.Context, r Request) (*Job, error) {
	job, spec := &Job{submitter: s}, r.Spec
	spec.Name, spec.Stages, spec.Builtin = r.Program.Name, r.Program.Stages, r.Program.path == ""
	err := job.planOutput(ctx, r, &spec)
	if err != nil {
		return nil, err
	}
	if s.Embedded {
		spec.Storage = api.Storage{Replication: 1, BlockSize: spec.Storage.BlockSize, GridOnly: true} // for what passes between stages
	}

	request := api.SubmitRequest{Spec: spec}
	job.output = spec.Output
	stage := staging{Submitter: s}
	defer stage.close()
	if request.Inputs, err = stage.inputs(ctx, r.Inputs, stagedStorage(spec)); err != nil {
		return nil, err
	}
	if request.Attachments, err = stage.attachments(ctx, r.Files); err != nil {
		return nil, err
	}
	if !spec.Builtin {
		binary, err := localFile(ctx, r.Program.path)
		if err != nil {
			return nil, err
		}
		// The program has a home copy, so that the job can wait for pilots, and outlive them all.
		program, err := stage.inputs(ctx, []Input{{Entry: binary}}, api.Storage{BlockSize: api.MaxBlockSize})
		if err != nil {
			return nil, err
		}
		request.Program = &program[0]
	}
	if request.Account, err = s.account(request); err != nil {
		return nil, err
	}
	job.account = request.Account
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if job.output.Mounted() {
		if err := external.MakeStaging(job.output); err != nil {
			return nil, err
		}
	}
	// An interrupt must not leave a job running whose ID nobody has heard.
	if job.ID, err = s.Leader.Call(context.WithoutCancel(ctx), api.Submit, request); err != nil {
		job.Abandon()
	}
	return job, err
}

var errNobodyToCopy = UsageError{errors.New("--detach leaves nobody to copy the output to this machine: give it a path on the cluster")}

func (j *Job) planOutput(ctx context.Context, r Request, spec *api.JobSpec) error {
	s := j.submitter
	output, err := s.Paths.Resolve(r.Output)
	if err != nil {
		return err
	}
	switch to := output.Volume.(type) {
	case *hogfs.Client:
		spec.Output = api.Output{Path: output.Name}
		return nil
	case *external.Web:
		return PathError{fmt.Errorf("%s cannot be the output: %w", output.Shown, external.ErrReadOnly)}
	case *external.S3:
		spec.Output, err = to.PlanOutput(ctx, output.Name)
		return err
	}
	shared, err := s.sharedDirs(ctx, output)
	if err != nil {
		return err
	}
	output.Place = shared.place(output)
	if spec.Output, err = external.PlanOutput(output.Name); err != nil || s.inPlace(output) {
		return err
	}
	if r.Detached {
		return errNobodyToCopy
	}
	spec.Output, spec.Storage.GridOnly = api.Output{Path: "/tmp/hog-output-" + rand.Text(), CopyTo: output.Name}, true
	return nil
}
