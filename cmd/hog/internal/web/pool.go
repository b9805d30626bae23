package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/hog-grid/hog/internal/api"
)

const pilotsShown = 10

// A poolPage is all that the pool's page shows. Its size does not grow with the number of pilots.
type poolPage struct {
	Masters []api.MasterStatus `json:"masters"`
	Sites   []siteSummary      `json:"sites"`
	Jobs    int                `json:"running_jobs"`
	History api.PoolHistory    `json:"history"`
	// Pilots has the first of those that match the search.
	Pilots   []api.PilotStatus `json:"pilots"`
	Matching int               `json:"matching"`
}

// A siteSummary adds up a site's pilots. Those that are out of touch count only in Pilots.
type siteSummary struct {
	Site    string                `json:"site"`
	Pilots  map[api.NodeState]int `json:"pilots"`
	Slots   int                   `json:"slots"`
	Running int                   `json:"running"`
	Stored  int64                 `json:"stored"`
	Disk    int64                 `json:"disk"`
}

// summarize takes pilots in the order of their sites.
func summarize(pilots []api.PilotStatus) []siteSummary {
	sites := []siteSummary{}
	for _, p := range pilots {
		if len(sites) == 0 || sites[len(sites)-1].Site != p.Site {
			sites = append(sites, siteSummary{Site: p.Site, Pilots: map[api.NodeState]int{api.Live: 0, api.Draining: 0, api.Suspect: 0}})
		}
		s := &sites[len(sites)-1]
		if s.Pilots[p.State]++; p.State == api.Live || p.State == api.Draining {
			s.Slots, s.Running, s.Stored, s.Disk = s.Slots+p.Slots, s.Running+p.Running, s.Stored+p.Stored, s.Disk+p.Disk
		}
	}
	return sites
}

func (d dashboard) pool(r *http.Request) (poolPage, error) {
	status, err := d.leader.Call(r.Context(), api.GetStatus, api.None{})
	if err != nil {
		return poolPage{}, err
	}
	page := poolPage{Masters: status.Masters, Sites: summarize(status.Pilots), Jobs: status.Jobs, Pilots: []api.PilotStatus{}}
	search := strings.Fields(strings.ToLower(r.FormValue("search")))
	for _, p := range status.Pilots {
		if !matches(p, search) {
			continue
		}
		if page.Matching++; page.Matching <= pilotsShown {
			page.Pilots = append(page.Pilots, p)
		}
	}
	page.History, err = d.leader.Call(r.Context(), api.GetPoolHistory, time.Duration(number(r, "span"))*time.Second)
	return page, err
}

func matches(p api.PilotStatus, words []string) bool {
	about := strings.ToLower(strings.Join([]string{string(p.ID), p.Site, p.Host, string(p.State)}, " "))
	for _, word := range words {
		if !strings.Contains(about, word) {
			return false
		}
	}
	return true
}
