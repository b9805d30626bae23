package workload

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
)

func TestTheJobsAreThoseOfThePaper(t *testing.T) {
	jobs := Jobs(1)
	require.Len(t, jobs, JobCount)
	require.Equal(t, 2914*time.Minute/55, Bound(jobs, time.Minute, 55))
	require.Equal(t, 200, Ring(jobs))
	require.Equal(t, jobs, Jobs(1))
	require.NotEqual(t, jobs, Jobs(2))
	var span time.Duration
	for seed := range uint64(100) {
		span += Jobs(seed)[JobCount-1].Arrival
	}
	require.InDelta(t, 14, span.Seconds()/100/(JobCount-1), 0.5)
}

func TestChurnTurnsThePoolOverThreeTimesAndLosesASite(t *testing.T) {
	const seats, sites, run = 1000, 5, time.Hour
	var ordinary, warned, withSite float64
	for _, e := range Churn(1, seats, sites, run) {
		require.False(t, e.At >= run/2 && e.Site == sites-1)
		switch {
		case e.At == run/2:
			withSite++
			require.False(t, e.Warned)
		case e.At < run && e.Warned:
			warned++
			fallthrough
		case e.At < run:
			ordinary++
		}
	}
	require.InDelta(t, seats/sites, withSite, 0)
	require.InEpsilon(t, 3*seats, ordinary, 0.05)
	require.InEpsilon(t, ordinary/2, warned, 0.05)
}

func TestASummary(t *testing.T) {
	small := Shape{1, 1}
	r := Summarize([]Result{
		{Shape: small, Ended: 10 * time.Second, Counters: api.Counters{"hog.maps.on.node": 3}},
		{Shape: small, Arrival: 20 * time.Second, Ended: 50 * time.Second, Counters: api.Counters{"hog.maps.on.site": 1}},
		{Shape: Shape{2, 1}, Ended: time.Second, Err: errors.New("it failed")},
	}, []Point{{0, 4}, {20, 2}, {60, 9}})
	require.InDelta(t, 50, r.Response, 0)
	require.Equal(t, []Bin{{small, 2, 20}}, r.Bins)
	require.Equal(t, []string{"it failed"}, r.Failures)
	require.InDelta(t, 75, r.Locality.Percent(r.Locality.Node), 0)
	require.InDelta(t, 4*20+2*30, r.Area, 0)
}
