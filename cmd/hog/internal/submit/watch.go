package submit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

const (
	statusInterval = time.Second
	// watchPatience is how long a job's watcher waits for a master that has gone. Its pilots wait as long.
	watchPatience = 15 * time.Minute
)

// Watch calls show about once a second until a job has ended, and returns its last status.
func Watch(ctx context.Context, leader *client.Client, id api.JobID, show func(api.JobStatus)) (api.JobStatus, error) {
	patient := leader.WithPatience(watchPatience)
	for ; ; leader = patient {
		status, err := leader.Call(ctx, api.GetJob, api.JobRequest{ID: id, Wait: statusInterval})
		if err != nil || status.State != api.JobRunning {
			return status, err
		}
		show(status)
	}
}

// Wait watches the job, kills it if ctx ends, and copies out an output that is meant for this machine.
func (j *Job) Wait(ctx context.Context, show func(api.JobStatus)) (api.JobStatus, error) {
	leader := j.submitter.Leader
	watching, stop := context.WithCancel(ctx)
	defer stop()
	go j.keepKeysFresh(watching)
	status, err := Watch(ctx, leader.WithPatience(watchPatience), j.ID, show)
	if err != nil && ctx.Err() != nil {
		ctx := context.WithoutCancel(ctx)
		if _, err := leader.Call(ctx, api.KillJob, j.ID); err != nil && !errors.Is(err, api.Invalid) { // or it had just ended
			return status, fmt.Errorf("%s may still be running: %w", j.ID, err)
		}
		status, err = leader.Call(ctx, api.GetJob, api.JobRequest{ID: j.ID})
	}
	if err == nil && status.State != api.JobRunning && status.KeptUntil.IsZero() {
		j.Abandon() // its pilots may have gone, or never come
	}
	if err != nil || status.State != api.JobSucceeded || j.output.CopyTo == "" {
		return status, err
	}
	staged, err := j.submitter.Paths.Resolve("hog://" + j.output.Path)
	if err == nil {
		err = copyOut(ctx, staged, j.output.CopyTo, j.Progress)
	}
	if err != nil {
		return status, fmt.Errorf("%s succeeded, but its output is still at %s: %w", j.ID, j.output.Path, err)
	}
	return status, staged.Volume.Remove(ctx, staged.Name, true)
}

// Abandon removes what a job that has ended has left beside an output in place.
func (j *Job) Abandon() { external.Abandon(j.output) }

// copyOut gives the local output its name only when all of it is here.
func copyOut(ctx context.Context, staged volume.Path, to string, progress volume.Progress) error {
	output, err := external.PlanOutput(to)
	if err != nil {
		return err
	}
	defer external.Abandon(output)
	source, err := staged.Stat(ctx)
	if err != nil {
		return err
	}
	items, err := volume.Plan(ctx, source, volume.Path{Volume: external.Local{}, Name: output.Staging}, false)
	if err != nil {
		return err
	}
	if err := progress.Put(ctx, external.Local{}, items, hogfs.PutOptions{}); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(output.Path), 0o777); err != nil {
		return err
	}
	return external.Local{}.Rename(ctx, output.Staging, output.Path)
}
