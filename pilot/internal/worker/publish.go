package worker

import (
	"context"

	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
)

// publish asks the leader before the output gets its name, since the job may have been killed while the pilot was frozen.
func (w *Worker) publish(ctx context.Context, task *api.Task) error {
	return external.Publish(task.Output, task.Winners, task.Failed, func() error {
		_, err := w.ask(ctx, api.CheckAttempt, task.Attempt)
		return err
	})
}
