package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/disk"
)

// A store is the history's directory. It has a journal for each series of the pool, and two for each job.
type store struct {
	dir    string
	limits Limits
	quota  *disk.Quota // nil until the store has been opened
	closed bool

	jobs              map[api.JobID]*jobFiles
	pilots, evictions series[string]
	traffic           series[route]
}

func (s *store) openJournal[T any](name string) journal[T] {
	j := journal[T]{path: filepath.Join(s.dir, name), quota: s.quota}
	if info, err := os.Stat(j.path); err == nil {
		j.size = info.Size()
		s.quota.Adjust(j.size)
	}
	return j
}

func (s *store) open() error {
	if err := os.Mkdir(s.dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	quota, err := disk.NewQuota(s.dir, 0, s.limits.Reserve)
	if err != nil {
		return err
	}
	s.quota, s.jobs = quota, map[api.JobID]*jobFiles{}
	for _, entry := range entries {
		switch name, extension := entry.Name(), filepath.Ext(entry.Name()); {
		case strings.HasPrefix(name, "."):
			os.Remove(filepath.Join(s.dir, name)) // a replacement that a crash cut short
		case extension == attemptsExtension || extension == logsExtension:
			if info, err := entry.Info(); err == nil {
				s.job(api.JobID(strings.TrimSuffix(name, extension))).written = api.ToMillis(info.ModTime())
			}
		}
	}
	s.pilots = series[string]{journal: s.openJournal[sample[string]]("pilots"), limit: s.limits.Counts, level: true}
	s.evictions = series[string]{journal: s.openJournal[sample[string]]("evictions"), limit: s.limits.Counts}
	s.traffic = series[route]{journal: s.openJournal[sample[route]]("traffic"), limit: s.limits.Counts}
	err = errors.Join(s.pilots.load(), s.evictions.load(), s.traffic.load())
	return cmp.Or(err, s.emptyPool(s.pilots.latest))
}

// save returns how many attempts it could not keep.
func (s *store) save(c changes, now api.Millis) (unkept int64, err error) {
	if s.quota == nil {
		if err = s.open(); s.quota == nil {
			return int64(len(c.ended)), err
		}
	}
	byJob := map[api.JobID][]*attempt{}
	for _, a := range c.ended {
		byJob[a.task.phase.Job] = append(byJob[a.task.phase.Job], a)
	}
	for id, attempts := range byJob {
		left, failure := s.saveAttempts(id, attempts, now)
		unkept, err = unkept+left, cmp.Or(err, failure)
	}
	return unkept, cmp.Or(err, s.savePool(c, now))
}

func (s *store) size() int64 {
	return s.jobsSize() + s.pilots.journal.size + s.evictions.journal.size + s.traffic.journal.size
}

func (s *store) close(now api.Millis) {
	if s.closed = true; s.quota != nil {
		_ = s.emptyPool(now) // or else the next term does it
	}
}
