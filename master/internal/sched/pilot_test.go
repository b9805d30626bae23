package sched_test

import (
	"fmt"
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

// A pilot does with orders what a real one does, and knows only what it has been told.
type pilot struct {
	api.Node
	seat, slots         int
	host                string
	slow, broken        bool
	connected, draining bool
	dead                bool
	attempts, finished  []*attempt
}

// A view is what a pilot has heard of a job's map outputs.
type view struct {
	heard  []int // by seat: the event at which it was last announced as a source
	copies bool
}

type activity int

const (
	running activity = iota
	gathering
	gathered
	adopting
	ended
)

type attempt struct {
	api.Outcome
	task     *task
	pilot    *pilot
	activity activity
	counted  bool // in its job's running
	fetched  int  // maps
	madeAt   int  // the event
}

func (p *pilot) takesWork() bool { return p.connected && !p.draining && p.slots > 0 }

func (p *pilot) running() (count int) {
	for _, a := range p.attempts {
		if a.activity == running {
			count++
		}
	}
	return count
}

// recount keeps a job's count of the running attempts that the leader knows of.
func (a *attempt) recount() {
	if a.counted {
		a.task.job.running--
	}
	if a.counted = a.activity == running && a.pilot.connected; a.counted {
		a.task.job.running++
	}
}

func (a *attempt) stop() {
	a.activity = ended
	a.recount()
	a.task.attempts, a.pilot.attempts = without(a.task.attempts, a), without(a.pilot.attempts, a)
}

func (a *attempt) forget() {
	a.stop()
	a.task.outputs, a.pilot.finished = without(a.task.outputs, a), without(a.pilot.finished, a)
}

func (p *pilot) disconnect() {
	p.connected = false
	for _, a := range slices.Clone(p.attempts) {
		if a.recount(); a.activity != running {
			a.forget()
		}
	}
}

func (w *world) start(p *pilot, seat int) {
	p.ID, p.seat = api.NodeID(fmt.Sprint(p.Site, "-", len(w.pilots))), seat
	w.pilots[p.ID] = p
	if seat == len(w.seats) {
		w.seats = append(w.seats, nil)
	}
	w.seats[seat] = p
	w.join(p)
}

func (w *world) join(p *pilot) {
	p.disconnect()
	for _, j := range w.jobs {
		delete(j.views, p)
	}
	p.connected = true
	hello := api.Hello{Slots: p.slots, Hints: api.SiteHints{Host: p.host}}
	for _, a := range p.attempts {
		a.recount()
		hello.Running = append(hello.Running, a.Attempt)
	}
	for _, a := range p.finished {
		a.task.failedAt = nil
		hello.Finished = append(hello.Finished, a.Outcome)
	}
	if w.sched.Join(p.Node, hello); p.draining {
		w.sched.Drain(p.ID)
	}
	w.step()
}

func (w *world) cutOff(p *pilot) {
	p.disconnect()
	w.sched.Leave(p.ID)
	w.step()
}

func (w *world) kill(p *pilot) {
	p.dead = true
	for _, a := range slices.Concat(p.attempts, p.finished) {
		a.forget()
	}
	w.cutOff(p)
}

func (w *world) obey(p *pilot, order api.Order) {
	if !p.connected {
		w.failf("an order goes to %s, which has left", p.ID)
	}
	switch {
	case order.Run != nil && order.Run.Attempt.Kind == api.ReduceTask:
		a := find(p.attempts, order.Run.Attempt)
		if a == nil || a.activity != gathered {
			w.failf("%+v is to run without its input", order.Run.Attempt)
		}
		w.run(a)
	case order.Run != nil:
		w.run(w.begin(p, order.Run.Attempt, gathered))
	case order.Gather != nil:
		w.gather(w.begin(p, order.Gather.Attempt, gathering))
	case order.Adopt != nil:
		w.adopt(w.begin(p, order.Adopt.Attempt, adopting), *order.Adopt)
	case order.Sources != nil:
		w.hear(p, order.Sources)
	case order.Cancel != nil:
		w.cancel(p, *order.Cancel)
	}
}

func find(attempts []*attempt, id api.AttemptID) *attempt {
	if i := slices.IndexFunc(attempts, func(a *attempt) bool { return a.Attempt.Serial == id.Serial }); i >= 0 {
		return attempts[i]
	}
	return nil
}

func (w *world) begin(p *pilot, id api.AttemptID, activity activity) *attempt {
	a := &attempt{Attempt: id, task: w.task(id), pilot: p, activity: activity}
	a.Bytes = int64(a.task.job.Priority%2) * mib // which decides how soon reducers start
	w.checkNew(a)
	w.serial, a.task.attempts, p.attempts = id.Serial, append(a.task.attempts, a), append(p.attempts, a)
	return a
}

func (w *world) cancel(p *pilot, id api.AttemptID) {
	if a := find(p.finished, id); a != nil {
		a.forget()
	} else if a = find(p.attempts, id); a != nil {
		if a.activity == running && w.once(4) { // its report has crossed the order
			w.within(2, func() { w.reportStale(a) })
		}
		a.forget()
	}
}

func (w *world) reportStale(a *attempt) {
	if w.sched.Ended(a.pilot.ID, a.Outcome) {
		w.failf("%+v wins, though it was cancelled", a.Attempt)
	}
	w.step()
}

func (w *world) run(a *attempt) {
	w.checkRun(a)
	t, j := a.task, a.task.job
	if a.Attempt.Kind == api.MapTask && !t.started {
		t.started = true
		j.unstarted--
	}
	a.activity = running
	a.recount()
	length := j.length
	if a.pilot.slow {
		length *= 10
	}
	w.within(length, func() {
		if a.activity == running && a.pilot.connected && w.once(4) {
			w.sched.Headway(a.pilot.ID, api.Headway{Attempt: a.Attempt, Done: 1, Total: 2})
			w.step()
		}
		w.within(length, func() { w.conclude(a) })
	})
}

// digestOf is the output of a map that is deterministic.
func digestOf(index int) uint64 { return uint64(index+1) * 0x9e3779b97f4a7c15 }

func (w *world) conclude(a *attempt) {
	t, j := a.task, a.task.job
	switch isMap := a.Attempt.Kind == api.MapTask; {
	case a.activity != running:
	case j.doomed && t == &j.maps[0], t.errors < maxFailures-1 && (a.pilot.broken || w.mishap(300)):
		w.fail(a, api.Failed)
	case w.mishap(300):
		w.fail(a, api.Unavailable)
	case isMap && j.Reduces > 0 && j.erratic:
		a.Digest = w.random.Uint64()
		w.succeed(a)
	case isMap && j.Reduces > 0:
		a.Digest = digestOf(t.index)
		fallthrough
	default:
		w.succeed(a)
	}
}

func (w *world) fail(a *attempt, code api.Code) {
	if a.forget(); !a.pilot.connected {
		return
	}
	if t := a.task; code == api.Failed {
		t.errors, t.failedAt, t.job.troubled[a.pilot.host] = t.errors+1, append(t.failedAt, a.pilot.Site), true
	}
	w.sched.Ended(a.pilot.ID, api.Outcome{Attempt: a.Attempt, Error: api.Errorf(code, "it did not work"), Blame: a.Blame})
	w.step()
}

func (w *world) succeed(a *attempt) {
	a.stop()
	t, p := a.task, a.pilot
	if a.madeAt, p.finished = w.events, append(p.finished, a); a.Attempt.Kind == api.MapTask && t.job.Reduces > 0 {
		t.outputs = append(t.outputs, a)
	}
	if p.connected {
		t.failedAt = nil
		w.sched.Ended(p.ID, a.Outcome)
		w.step()
	}
}

func (w *world) adopt(a *attempt, order api.Adopt) {
	offered := func(output *attempt) bool { return output.pilot.Node == order.From && output.Digest == order.Digest }
	if !slices.ContainsFunc(a.task.outputs, offered) {
		w.failf("%+v is to be copied from %s, which does not have it", a.Attempt, order.From.ID)
	}
	a.Digest, a.Copy = order.Digest, true
	w.within(5, func() {
		switch {
		case a.activity != adopting:
		case w.mishap(50) || !slices.ContainsFunc(a.task.outputs, offered):
			w.fail(a, api.Unavailable)
		default:
			w.succeed(a)
		}
	})
}

func (w *world) hear(p *pilot, news *api.Sources) {
	j := w.byID[news.Phase.Job]
	v := j.views[p]
	if v == nil {
		v = &view{heard: make([]int, cap(w.seats))}
		j.views[p] = v
	}
	v.copies = v.copies || news.Copies
	for _, id := range news.Gone {
		v.heard[w.pilots[id].seat] = 0
	}
	if w.lastNews != news { // many pilots get the same
		w.lastNews, w.lastSeats = news, w.lastSeats[:0]
		for _, source := range news.Fresh {
			w.lastSeats = append(w.lastSeats, w.pilots[source.ID].seat)
		}
	}
	for _, seat := range w.lastSeats {
		v.heard[seat] = w.events
	}
}

// gather fetches the outputs that the pilot has been told of, and looks again until it has them all.
func (w *world) gather(a *attempt) {
	w.within(5, func() {
		if a.activity != gathering {
			return
		}
		j := a.task.job
		v := j.views[a.pilot]
		known := func(output *attempt) bool { // in a large pool, the first notice may come after the order
			return v != nil && v.heard[output.pilot.seat] > output.madeAt && (v.copies || !output.Copy)
		}
		for ; a.fetched < len(j.maps); a.fetched++ {
			outputs := j.maps[a.fetched].outputs
			i := slices.IndexFunc(outputs, known)
			if i < 0 {
				w.gather(a)
				return
			}
			a.Digest, a.Blame = a.Digest+outputs[i].Digest, outputs[i].pilot.ID
		}
		w.endGathering(a)
	})
}

func (w *world) endGathering(a *attempt) {
	if w.mishap(500) { // the last output that it fetched was damaged
		a.task.job.troubled[w.pilots[a.Blame].host] = true
		w.fail(a, api.Unavailable)
		return
	}
	if a.task.job.erratic && w.mishap(200) { // it got a rival's output, just before that was cancelled
		a.Digest++
	}
	a.activity, a.Blame = gathered, ""
	w.sched.Gathered(a.pilot.ID, a.Attempt)
	w.step()
}
