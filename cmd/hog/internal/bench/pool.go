package bench

import (
	"context"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/workload"
)

const (
	// The pilots are counted this often in the workload's time, but no more often than shortestSample by the clock.
	sampleInterval = 5 * time.Second
	shortestSample = 500 * time.Millisecond
	// trafficLag is how long a pilot may take to report what it has read.
	trafficLag = api.Heartbeat * 3 / 2
)

func livePilots(status api.Status) (count int) {
	for _, pilot := range status.Pilots {
		if pilot.State == api.Live {
			count++
		}
	}
	return count
}

// settledStatus returns a status that has all the traffic so far.
func (r *run) settledStatus(ctx context.Context) (api.Status, error) {
	if err := client.Sleep(ctx, trafficLag); err != nil {
		return api.Status{}, err
	}
	return r.Submitter.Leader.Call(ctx, api.GetStatus, api.None{})
}

// watchPilots follows the number of live pilots. While no master answers, it is taken to stay as it was.
func (r *run) watchPilots(ctx context.Context, first api.Status) (stop func() []workload.Point) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan []workload.Point)
	go func() {
		curve := []workload.Point{{Live: livePilots(first)}}
		for client.Sleep(ctx, max(r.scaled(sampleInterval), shortestSample)) == nil {
			status, err := r.Submitter.Leader.Call(ctx, api.GetStatus, api.None{})
			if live := livePilots(status); err == nil && live != curve[len(curve)-1].Live {
				curve = append(curve, workload.Point{At: r.now().Seconds(), Live: live})
			}
		}
		done <- curve
	}()
	return func() []workload.Point {
		cancel()
		return <-done
	}
}
