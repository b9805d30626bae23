package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
)

// assets/uplot has uPlot 1.6.32, as its npm package has it.
//
//go:embed assets
var assets embed.FS

// policy lets a page load from this server alone, and makes it an error to turn any text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// patience is how long a page is kept waiting before it is told why. It asks again by itself.
const patience = 2 * time.Second

// A dashboard serves pages that hold no data, and the JSON that they ask for. It changes nothing.
type dashboard struct{ leader *client.Client }

func newDashboard(leader *client.Client) http.Handler {
	d := dashboard{leader.WithPatience(patience)}
	d.leader.Waiting = func(string) {}
	pages, _ := fs.Sub(assets, "assets") // the name is valid
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(pages))
	routes.Handle("GET /metrics", ownPagesOnly(http.HandlerFunc(d.metrics)))
	routes.Handle("GET /api/pool", serveJSON(d.pool))
	routes.Handle("GET /api/jobs", serveJSON(d.jobs))
	routes.Handle("GET /api/jobs/{id}", serveJSON(d.attempts))
	routes.Handle("GET /api/jobs/{id}/log", serveJSON(d.log))
	routes.Handle("GET /api/files/{path...}", serveJSON(d.survey))
	routes.Handle("GET /api/preview/{path...}", serveJSON(d.preview))
	compressed := gzhttp.GzipHandler(routes) // for `ssh -L`
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "no-referrer")
		compressed.ServeHTTP(w, r)
	})
}

func serveJSON[T any](answer func(*http.Request) (T, error)) http.Handler {
	return ownPagesOnly(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, err := answer(r)
		if err != nil {
			fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value) // the page has gone
	}))
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	switch api.AsError(err).Code {
	case api.NotFound, api.NotDir:
		status = http.StatusNotFound
	case api.Invalid, api.IsDir:
		status = http.StatusBadRequest
	default:
	}
	http.Error(w, err.Error(), status)
}

// number reads a parameter, which is zero if it is absent or no number.
func number(r *http.Request, name string) int64 {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 64)
	return n
}

func (d dashboard) jobs(r *http.Request) ([]api.JobStatus, error) {
	jobs, err := d.leader.Call(r.Context(), api.ListJobs, api.None{})
	for i := range jobs {
		jobs[i].Counters = nil
		jobs[i].Error, _, _ = strings.Cut(jobs[i].Error, "\n")
	}
	return jobs, err
}

func (d dashboard) attempts(r *http.Request) (api.Attempts, error) {
	return d.leader.Call(r.Context(), api.GetAttempts, api.AttemptsRequest{
		Job: api.JobID(r.PathValue("id")), Since: api.Cursor{Term: uint64(number(r, "term")), Offset: number(r, "offset")}, Counters: true,
	})
}

func (d dashboard) log(r *http.Request) (api.AttemptLog, error) {
	logs, err := d.leader.Call(r.Context(), api.GetLogs, api.LogsRequest{
		Job: api.JobID(r.PathValue("id")), Attempts: []api.Attempt{{Serial: uint64(number(r, "serial")), Log: number(r, "log")}},
	})
	if err != nil {
		return api.AttemptLog{}, err
	}
	return logs[0], nil
}

func (d dashboard) survey(r *http.Request) (api.Survey, error) {
	return d.leader.Call(r.Context(), api.GetSurvey, api.ListRequest{Path: "/" + r.PathValue("path"), After: r.FormValue("after")})
}

// readPatience ends a preview of a block whose holders are away.
const readPatience = 15 * time.Second

func (d dashboard) preview(r *http.Request) (preview, error) {
	ctx, cancel := context.WithTimeout(r.Context(), readPatience)
	defer cancel()
	name := "/" + r.PathValue("path")
	file, err := hogfs.Over(d.leader).OpenFile(ctx, name)
	if err != nil {
		return preview{}, err
	}
	defer file.Close()
	start := file.Section(0, maxPreviewRead)
	defer start.Close()
	p, err := newPreview(name, start)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("no holder of the file's first block has answered")
	}
	return p, err
}
