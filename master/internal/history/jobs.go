package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hog-grid/hog/internal/api"
)

const (
	attemptsExtension = ".attempts"
	logsExtension     = ".logs"

	attemptsPage = 20_000
)

// jobFiles has a job's attempts in the order in which they ended. Their logs are apart, so that listing them is quick.
type jobFiles struct {
	attempts journal[api.Attempt]
	logs     journal[api.AttemptLog]
	written  api.Millis
	mended   bool
}

func (s *store) job(id api.JobID) *jobFiles {
	if s.jobs[id] == nil {
		s.jobs[id] = &jobFiles{
			attempts: s.openJournal[api.Attempt](string(id) + attemptsExtension), logs: s.openJournal[api.AttemptLog](string(id) + logsExtension),
		}
	}
	return s.jobs[id]
}

// share is how much of a limit may be in use for an attempt to be added.
func share(limit int64, state api.AttemptState) int64 {
	if state == api.AttemptSucceeded {
		return limit / 4 * 3
	}
	return limit
}

func (s *store) saveAttempts(id api.JobID, attempts []*attempt, now api.Millis) (unkept int64, err error) {
	job := s.job(id)
	if attempts, err = job.sift(attempts); err != nil {
		return int64(len(attempts)), err
	}
	var records, logs []byte
	for _, a := range attempts {
		logStart := len(logs)
		if a.Printed || a.log.Error != "" {
			a.log.Error = withoutEcho(a.log.Error, a.log.Text)
			if more := appendFrame(logs, a.log); job.logs.end()+int64(len(more)) <= share(s.limits.Logs, a.State) {
				a.Log, logs = job.logs.end()+int64(logStart), more
			}
		}
		if job.attempts.end()+int64(len(records)) < share(s.limits.Attempts, a.State) {
			records = appendFrame(records, a.Attempt)
		} else {
			unkept, logs = unkept+1, logs[:logStart]
		}
	}
	job.written = now
	s.makeRoom(int64(len(records)+len(logs)), id)
	if err = job.logs.append(logs); err == nil {
		err = job.attempts.append(records)
	}
	if err != nil {
		return int64(len(attempts)), err
	}
	return unkept, nil
}

// withoutEcho cuts off an error's last lines where they repeat the log's, with the line that introduces them.
func withoutEcho(message, log string) string {
	for at := 0; ; {
		colon := strings.Index(message[at:], ":\n")
		if colon < 0 {
			return message
		}
		at += colon + len(":\n")
		if echo := strings.TrimSpace(message[at:]); echo != "" && strings.HasSuffix(strings.TrimSpace(log), echo) {
			head := message[:at-len(":\n")]
			if introduction := strings.LastIndexByte(head, '\n'); introduction >= 0 {
				return head[:introduction]
			}
			return head
		}
	}
}

// sift leaves out the attempts that are on record already, and makes the files ready for the rest.
func (job *jobFiles) sift(attempts []*attempt) ([]*attempt, error) {
	if job.mended && !slices.ContainsFunc(attempts, func(a *attempt) bool { return a.repeated }) {
		return attempts, nil
	}
	succeeded := map[uint64]bool{}
	note := func(a api.Attempt) { succeeded[a.Serial] = succeeded[a.Serial] || a.State == api.AttemptSucceeded }
	if err := job.attempts.mend(note); err != nil {
		return attempts, err
	}
	if !job.mended {
		if err := job.logs.mend(func(api.AttemptLog) {}); err != nil {
			return attempts, err
		}
	}
	job.mended = true
	return slices.DeleteFunc(attempts, func(a *attempt) bool {
		known := a.repeated && succeeded[a.Serial]
		note(a.Attempt)
		return known
	}), nil
}

func (s *store) jobsSize() (size int64) {
	for _, job := range s.jobs {
		size += job.attempts.size + job.logs.size
	}
	return size
}

// makeRoom removes the jobs that were written longest ago, but never the one that needs the room.
func (s *store) makeRoom(needed int64, keep api.JobID) {
	for len(s.jobs) > 1 && s.jobsSize()+needed > s.limits.Jobs {
		var oldest api.JobID
		for id, job := range s.jobs {
			if id != keep && (oldest == "" || cmp.Or(cmp.Compare(job.written, s.jobs[oldest].written), cmp.Compare(id, oldest)) < 0) {
				oldest = id
			}
		}
		s.remove(oldest)
	}
}

func (s *store) sweep(exists func(api.JobID) bool) {
	for id := range s.jobs {
		if !exists(id) {
			s.remove(id)
		}
	}
}

func (s *store) remove(id api.JobID) {
	_, _ = s.jobs[id].attempts.truncate(0), s.jobs[id].logs.truncate(0) // the next term finds what is left
	delete(s.jobs, id)
}

func (s *store) attempts(id api.JobID, offset int64) (page api.Attempts, err error) {
	page.Ended = []api.Attempt{}
	job := s.jobs[id]
	if job == nil || offset > job.attempts.size {
		offset = 0
	}
	if page.FromStart = offset <= 0; job == nil {
		return page, nil
	}
	page.Partial = job.attempts.size >= share(s.limits.Attempts, api.AttemptSucceeded)
	page.Next.Offset, err = job.attempts.read(offset, func(a api.Attempt) bool {
		page.Ended = append(page.Ended, a)
		page.More = len(page.Ended) == attemptsPage
		return !page.More
	})
	return page, err
}

func (s *store) logs(id api.JobID, attempts []api.Attempt) ([]api.AttemptLog, error) {
	logs := make([]api.AttemptLog, len(attempts))
	for i, a := range attempts {
		if job := s.jobs[id]; job != nil {
			if _, err := job.logs.read(a.Log, func(log api.AttemptLog) bool {
				logs[i] = log
				return false
			}); err != nil {
				return nil, err
			}
		}
		if logs[i].Serial != a.Serial {
			logs[i] = api.AttemptLog{Serial: a.Serial, Error: "its log is no longer kept"}
		}
	}
	return logs, nil
}
