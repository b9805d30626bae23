package master

import (
	"strings"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/master/internal/state"
)

func (s *server) routeJobs() {
	s.route(api.Submit, (*leader).submit)
	s.route(api.GetJob, (*leader).getJob)
	s.route(api.LocateInput, (*leader).locateInput)
	s.route(api.ListJobs, func(l *leader, _ call, _ api.None) ([]api.JobStatus, error) {
		jobs := []api.JobStatus{}
		for _, job := range l.state.Jobs() {
			jobs = append(jobs, l.jobStatus(job))
		}
		return jobs, nil
	})
	s.route(api.KillJob, func(l *leader, c call, id api.JobID) (_ api.None, err error) {
		end := &state.EndJob{ID: id, State: api.JobKilled, MapsDone: l.view(func() int { return l.mapsDone(id) })}
		if _, err = l.propose(c.RequestID, state.Command{EndJob: end}); err == nil {
			_, err = l.awaitTidy(c, id)
		}
		return api.None{}, err
	})
	s.routeKept()
}

func checkSpec(request api.SubmitRequest) error {
	spec := request.Spec
	switch {
	case len(spec.Stages) == 0 || spec.Builtin == (request.Program != nil):
		return api.Errorf(api.Invalid, "a job needs one program, with at least one stage")
	case spec.Maps < 0 || spec.Maps > api.MaxTasks || spec.Reduces < 0 || spec.Reduces > api.MaxTasks:
		return api.Errorf(api.Invalid, "a job may ask for up to %d maps and as many reducers", api.MaxTasks)
	case spec.Copies < 0 || spec.Copies > api.MaxCopies:
		return api.Errorf(api.Invalid, "a job may run up to %d copies of a task", api.MaxCopies)
	case spec.SplitSize < 0:
		return api.Errorf(api.Invalid, "a split cannot have %d bytes", spec.SplitSize)
	case spec.Timeout < 0:
		return api.Errorf(api.Invalid, "a task's timeout cannot be %v", spec.Timeout)
	case spec.RecordLines < 0 || spec.RecordLines > api.MaxRecordLines:
		return api.Errorf(api.Invalid, "a record may have up to %d lines", api.MaxRecordLines)
	case spec.RecordLines > 1 && !spec.Stages[0].Lines:
		return api.Errorf(api.Invalid, "%s does not read lines, so its records cannot have %d of them", spec.Name, spec.RecordLines)
	case request.UsesStore() != (request.Account != nil):
		return api.Errorf(api.Invalid, "a job has the account of an object store if, and only if, it reads or writes one")
	case len(request.Attachments) > api.MaxAttachments:
		return api.Errorf(api.Invalid, "a job may ship up to %d files; put more in an archive", api.MaxAttachments)
	}
	for _, attachment := range request.Attachments {
		if err := api.CheckAttachmentName(attachment.Name); err != nil {
			return err
		}
	}
	paramBytes := len(strings.Join(spec.Env, ""))
	for name, value := range spec.Params {
		paramBytes += len(name) + len(value)
	}
	if paramBytes > api.MaxParamBytes {
		return api.Errorf(api.Invalid, "a job's parameters and environment may have %d MiB in all; ship more as a file", api.MaxParamBytes>>20)
	}
	for _, stage := range spec.Stages {
		if stage.Reduces < 0 || stage.Reduces > api.MaxTasks {
			return api.Errorf(api.Invalid, "%s cannot have %d reducers", stage.Name, stage.Reduces)
		}
	}
	return checkLimits(spec.MaxFailed, spec.Need)
}

// checkLimits checks what may change when a job is resumed.
func checkLimits(maxFailed int, need api.Need) error {
	const maxNeed = 1 << 50
	switch {
	case maxFailed < 0 || maxFailed > api.MaxFailed:
		return api.Errorf(api.Invalid, "a job may leave out up to %d inputs", api.MaxFailed)
	case need.Cores < 0 || need.Cores > maxSlots || min(need.Memory, need.Disk) < 0 || max(need.Memory, need.Disk) > maxNeed || need.Time < 0:
		return api.Errorf(api.Invalid, "a task may need up to %d cores, and %s of memory or disk", maxSlots, units.Size(maxNeed))
	}
	return nil
}

func (l *leader) submit(c call, request api.SubmitRequest) (_ api.JobID, err error) {
	if err := checkSpec(request); err != nil {
		return "", err
	}
	if request.Spec.Storage, err = l.view(func() settings { return l.settings }).complete(request.Spec.Storage); err != nil {
		return "", err
	}
	reply, err := l.propose(c.RequestID, state.Command{Submit: &state.Submit{
		Spec: request.Spec, Program: request.Program, Attachments: request.Attachments, Inputs: request.Inputs, Account: request.Account,
	}})
	return reply.Job, err
}

func (l *leader) getJob(c call, request api.JobRequest) (api.JobStatus, error) {
	if job := l.view(func() *activeJob { return l.jobs[request.ID] }); job != nil {
		select {
		case <-job.ended:
		case <-time.After(min(request.Wait, longPoll)):
		case <-c.ctx.Done():
		}
	}
	record, err := l.awaitTidy(c, request.ID)
	if err != nil {
		return api.JobStatus{}, err
	}
	return l.jobStatus(record), nil
}
