package submit

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
)

const parallelLookups = 32

// Resume runs what is left of a job that has failed or been killed. change may alter its MaxFailed and its Need.
func (s Submitter) Resume(ctx context.Context, id api.JobID, detached bool, change func(*api.JobSpec) error) (*Job, error) {
	kept, err := s.Leader.Call(ctx, api.GetKept, id)
	if err != nil {
		return nil, err
	}
	job := &Job{ID: id, submitter: s, output: kept.Spec.Output}
	if err = checkResumable(kept, detached); err == nil && kept.UsesStore {
		job.account, err = s.regainStore(ctx, id, job.output)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be resumed: %w", id, err)
	}
	files := make([]Input, len(kept.Inputs))
	lookups, looking := errgroup.WithContext(ctx)
	lookups.SetLimit(parallelLookups)
	for i := 0; i < len(files) && looking.Err() == nil; i++ {
		lookups.Go(func() (err error) {
			files[i], err = s.findAgain(looking, kept.Inputs[i])
			return err
		})
	}
	if err := cmp.Or(lookups.Wait(), ctx.Err()); err != nil {
		return nil, fmt.Errorf("%s cannot be resumed without its input: %w", id, err)
	}
	if err := change(&kept.Spec); err != nil {
		return nil, err
	}
	request := api.ResumeRequest{ID: id, MaxFailed: kept.Spec.MaxFailed, Need: kept.Spec.Need}
	stage := staging{Submitter: s}
	defer stage.close()
	if request.Inputs, err = stage.inputs(ctx, files, stagedStorage(kept.Spec)); err != nil {
		return nil, err
	}
	_, err = s.Leader.Call(context.WithoutCancel(ctx), api.ResumeJob, request)
	return job, err
}

// checkResumable checks what the master cannot see.
func checkResumable(kept api.KeptJob, detached bool) (err error) {
	switch output := kept.Spec.Output; {
	case output.CopyTo != "" && detached:
		return errNobodyToCopy
	case output.CopyTo != "":
		_, err = external.PlanOutput(output.CopyTo)
	case output.Mounted():
		err = external.CheckResumable(output)
	}
	for _, attachment := range kept.Attachments {
		if attachment.File.InPlace {
			err = cmp.Or(err, external.CheckUnchanged(attachment.File))
		}
	}
	return err
}

// findAgain returns an input as it is now. The master looks up those of the cluster.
func (s Submitter) findAgain(ctx context.Context, input api.Input) (found Input, err error) {
	switch {
	case input.Object != nil:
		found, err = s.findRemote(ctx, input)
	case input.InPlace:
		found.Entry, err = localFile(ctx, input.Path)
		found.Place = volume.Shared
	case input.Staged:
		found.Entry, err = localFile(ctx, input.Path)
	default:
		found.Path = volume.Path{Place: volume.Cluster, Name: input.Path}
	}
	if err == nil && (found.Dir || found.Size == hogfs.UnknownSize) {
		err = fmt.Errorf("%s is no longer a file", input.Path)
	}
	return found, err
}

// Remove forgets a job that has ended, with any work that is kept of it.
func (s Submitter) Remove(ctx context.Context, id api.JobID) error {
	kept, _ := s.Leader.Call(ctx, api.GetKept, id) // mostly there is none
	if kept.UsesStore {
		s.passKeys(ctx, id)
	}
	_, err := s.Leader.Call(ctx, api.RemoveJob, id)
	if output := kept.Spec.Output; err == nil && output.InPlace() {
		external.Abandon(output) // there may be no pilot to do it
	}
	return err
}
