package web

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hog-grid/hog/internal/api"
)

// An exposition is text in Prometheus's format.
type exposition struct{ strings.Builder }

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// family starts a metric, which is a counter if its name says so. It returns a function that adds a value, with the
// values of the labels.
func (e *exposition) family(name, help string, labels ...string) func(value float64, values ...string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(e, "# HELP hog_%s %s\n# TYPE hog_%[1]s %[3]s\n", name, help, kind)
	return func(value float64, values ...string) {
		var pairs []string
		for i, label := range labels {
			pairs = append(pairs, label+`="`+labelEscaper.Replace(strings.ToValidUTF8(values[i], "\uFFFD"))+`"`)
		}
		series := "hog_" + name
		if len(pairs) > 0 {
			series += "{" + strings.Join(pairs, ",") + "}"
		}
		fmt.Fprintln(e, series, strconv.FormatFloat(value, 'f', -1, 64))
	}
}

// each adds a value for every key, in their order.
func each[K ~string, V int | int64](add func(float64, ...string), values map[K]V, labels ...string) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		add(float64(values[key]), append(labels, string(key))...)
	}
}

// metrics fails while there is no leader, so that Prometheus's own `up` tells of it.
func (d dashboard) metrics(w http.ResponseWriter, r *http.Request) {
	var e exposition
	for _, write := range []func(context.Context, *exposition) error{d.poolMetrics, d.jobMetrics, d.fileMetrics, d.historyMetrics} {
		if err := write(r.Context(), &e); err != nil {
			fail(w, err)
			return
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, e.String()) // the scraper has gone
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (d dashboard) poolMetrics(ctx context.Context, e *exposition) error {
	status, err := d.leader.Call(ctx, api.GetStatus, api.None{})
	byMaster := func(name, help string, value func(api.MasterStatus) float64) {
		add := e.family(name, help, "master")
		for _, m := range status.Masters {
			add(value(m), string(m.ID))
		}
	}
	byMaster("master_up", "Whether a master is in touch with the leader.", func(m api.MasterStatus) float64 { return oneIf(m.State == api.Live) })
	byMaster("master_leader", "Whether a master leads.", func(m api.MasterStatus) float64 { return oneIf(m.Leader) })
	byMaster("home_stored_bytes", "Home copies on a master.", func(m api.MasterStatus) float64 { return float64(m.Stored) })
	byMaster("home_capacity_bytes", "What a master's home copies may take.", func(m api.MasterStatus) float64 { return float64(m.Disk) })

	sites := summarize(status.Pilots)
	pilots := e.family("pilots", "Pilots that are live, draining or suspect.", "site", "state")
	for _, s := range sites {
		delete(s.Pilots, api.Dead)
		each(pilots, s.Pilots, s.Site)
	}
	bySite := func(name, help string, value func(siteSummary) int64) {
		add := e.family(name, help, "site")
		for _, s := range sites {
			add(float64(value(s)), s.Site)
		}
	}
	bySite("slots", "Slots of the pilots that are in touch.", func(s siteSummary) int64 { return int64(s.Slots) })
	bySite("slots_busy", "Slots that are running a task.", func(s siteSummary) int64 { return int64(s.Running) })
	bySite("grid_stored_bytes", "Replicas on pilots.", func(s siteSummary) int64 { return s.Stored })
	bySite("grid_capacity_bytes", "Disk that pilots have.", func(s siteSummary) int64 { return s.Disk })
	return err
}

func (d dashboard) jobMetrics(ctx context.Context, e *exposition) error {
	jobs, err := d.leader.Call(ctx, api.ListJobs, api.None{})
	states := map[api.JobState]int{api.JobRunning: 0, api.JobSucceeded: 0, api.JobFailed: 0, api.JobKilled: 0}
	var waiting, tasksLeft int
	for _, job := range jobs {
		if states[job.State]++; job.State == api.JobRunning {
			waiting += int(oneIf(job.Waiting != ""))
			tasksLeft += job.Maps.Total - job.Maps.Done + job.Reduces.Total - job.Reduces.Done
		}
	}
	each(e.family("jobs", "Jobs that the cluster remembers.", "state"), states)
	e.family("jobs_waiting", "Running jobs that something holds up.")(float64(waiting))
	e.family("tasks_left", "Tasks of the running jobs' present stages that are not done.")(float64(tasksLeft))
	return err
}

func (d dashboard) fileMetrics(ctx context.Context, e *exposition) error {
	survey, err := d.leader.Call(ctx, api.GetSurvey, api.ListRequest{Path: "/"})
	all := survey.Surveyed
	e.family("files", "Files in the cluster.")(float64(all.Files))
	e.family("file_bytes", "Size of all files, without replication.")(float64(all.Bytes))
	each(e.family("blocks", "Blocks of files, by how close they are to being lost.", "risk"), map[string]int{
		"safe": all.Blocks[api.Safe], "under_replicated": all.Blocks[api.Thin], "one_site": all.Blocks[api.Fragile], "missing": all.Blocks[api.Missing],
	})
	return err
}

func (d dashboard) historyMetrics(ctx context.Context, e *exposition) error {
	t, err := d.leader.Call(ctx, api.GetTotals, api.None{})
	e.family("term", "Raft's term. The counters start again when it changes.")(float64(t.Term))
	each(e.family("pilot_joins_total", "Sessions that pilots have opened.", "site"), t.Joins)
	evictions := e.family("evictions_total", "Pilots that have gone without being told to.", "site")
	for _, site := range slices.Sorted(maps.Keys(t.Joins)) {
		evictions(float64(t.Evictions[site]), site) // from zero, or a rate would miss the first
	}
	each(e.family("site_sent_bytes_total", "Blocks and map outputs that other sites have read from a site.", "site"), t.Sent)
	each(e.family("site_received_bytes_total", "Blocks and map outputs that a site has read from others.", "site"), t.Received)
	attempts := e.family("attempts_total", "Attempts at tasks that have ended.", "outcome")
	for _, state := range []api.AttemptState{api.AttemptSucceeded, api.AttemptFailed, api.AttemptLost, api.AttemptCancelled} {
		attempts(float64(t.Attempts[state]), string(state))
	}
	e.family("backup_attempts_total", "Attempts that began while another at the same task was under way.")(float64(t.Backups))
	e.family("attempt_seconds_total", "Slot time of the attempts that have ended.")(t.AttemptTime.Seconds())
	e.family("history_bytes", "Disk that the leader's history takes.")(float64(t.HistoryBytes))
	e.family("history_dropped_attempts_total", "Attempts that the history had no room for.")(float64(t.Unkept))
	return err
}
