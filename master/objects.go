package master

import (
	"cmp"
	"slices"

	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/state"
)

// A pilot has no keys. The leader signs what an attempt may do, and begins and finishes its uploads, so that all are
// known to have ended once it has aborted them.
func (s *server) routeObjects() {
	s.route(api.SignInput, (*leader).signInput)
	s.route(api.BeginUpload, func(l *leader, c call, r api.UploadRequest) (id string, err error) {
		err = l.forUpload(c, r, func(s3 *external.S3, path string) (err error) {
			id, err = s3.BeginUpload(l.ctx, path)
			return err
		})
		return id, err
	})
	s.route(api.SignPart, func(l *leader, c call, r api.UploadRequest) (signed api.Secret, err error) {
		err = l.forUpload(c, r, func(s3 *external.S3, path string) (err error) {
			signed, err = s3.SignPart(l.ctx, path, r.ID, r.Part)
			return err
		})
		return signed, err
	})
	s.route(api.FinishUpload, func(l *leader, c call, r api.UploadRequest) (api.None, error) {
		return api.None{}, l.forUpload(c, r, func(s3 *external.S3, path string) error { return s3.FinishUpload(l.ctx, path, r.ID, r.ETags) })
	})
	s.route(api.CheckAttempt, func(l *leader, c call, attempt api.AttemptID) (api.None, error) {
		return api.None{}, l.view(func() error {
			_, err := l.jobOf(c, attempt)
			return err
		})
	})
	s.route(api.RenewKeys, (*leader).renewKeys)
}

// jobOf returns the job of an attempt, if the caller is running it. The lock must be held.
func (l *leader) jobOf(c call, attempt api.AttemptID) (*activeJob, error) {
	job, m := l.jobs[attempt.Phase.Job], l.members[c.ID]
	// The record may be ahead of the job, and a store goes by the record.
	switch record, err := l.state.Job(attempt.Phase.Job); {
	case err != nil || record.Phase() != attempt.Phase || job == nil:
	case l.sched.Runs(c.ID, attempt):
		return job, nil
	case m == nil || !m.connected():
		return nil, api.Errorf(api.Pending, "the leader has yet to hear from this pilot")
	}
	return nil, api.Errorf(api.NotFound, "this pilot runs no such attempt of %s", attempt.Phase.Job)
}

// openStore returns a running job's object store. The lock must be held.
func (l *leader) openStore(job *activeJob) (_ *external.S3, err error) {
	s := l.stores[job.ID]
	if s == nil || job.Store == nil {
		return nil, api.Errorf(api.NotFound, "%s uses no object store", job.ID)
	}
	if s.s3 == nil || s.s3.Account != job.Store.Account {
		s.s3, err = external.NewS3(job.Store.Account, external.Patience{})
	}
	return s.s3, err
}

func (l *leader) signInput(c call, r api.SignRequest) (api.Secret, error) {
	var s3 *external.S3
	var path string
	err := l.view(func() error {
		job, err := l.jobOf(c, r.Attempt)
		if err != nil {
			return err
		}
		reads := func(piece api.Piece) bool { return piece.Input == r.Input }
		if r.Attempt.Kind == api.ReduceTask || !slices.ContainsFunc(job.splits[r.Attempt.Index], reads) || !job.StageInputs()[r.Input].InS3() {
			return api.Errorf(api.NotFound, "that is not an object which the attempt reads")
		}
		path = job.StageInputs()[r.Input].Path
		s3, err = l.openStore(job)
		return err
	})
	if err != nil {
		return "", err
	}
	return s3.SignRead(c.ctx, path)
}

// forUpload does something to one of an attempt's own files. It is never cut short by the caller's going, and no
// clearing up starts before it has ended.
func (l *leader) forUpload(c call, r api.UploadRequest, do func(s3 *external.S3, path string) error) error {
	if st := l.view(func() *store { return l.stores[r.Attempt.Phase.Job] }); st != nil {
		st.uploading.RLock()
		defer st.uploading.RUnlock()
	}
	var s3 *external.S3
	var output api.Output
	err := l.view(func() error {
		job, err := l.jobOf(c, r.Attempt)
		if err != nil {
			return err
		}
		if output = job.Spec.Output; !output.InS3() || !job.LastStage() || !r.Attempt.WritesPart(job.Reduces) {
			return api.Errorf(api.NotFound, "the attempt writes no object")
		}
		s3, err = l.openStore(job)
		return err
	})
	if err = cmp.Or(err, api.CheckOutputName(r.Name)); err != nil {
		return err
	}
	return do(s3, external.StagedPath(output, api.StagedFile{Index: r.Attempt.Index, Serial: r.Attempt.Serial, Name: r.Name}))
}

// renewKeys also gives a clearing up that had failed another try.
func (l *leader) renewKeys(c call, r api.KeysRequest) (api.None, error) {
	if _, err := l.propose(c.RequestID, state.Command{RenewKeys: new(state.RenewKeys(r))}); err != nil {
		return api.None{}, err
	}
	_, err := l.awaitTidy(c, r.ID)
	return api.None{}, err
}
