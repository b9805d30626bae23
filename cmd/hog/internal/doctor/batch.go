package doctor

import (
	"cmp"
	"fmt"

	"github.com/hog-grid/hog/internal/api"
)

func (e *exam) checkBatch() {
	if e.isLocal {
		return
	}
	var err error
	if e.grid, err = e.leader.Call(e.ctx, api.GetGrid, api.AccessPoint{}); err != nil {
		e.grid.Trouble = []string{err.Error()}
	}
	e.judgeBatch(e.grid)
}

func (e *exam) judgeBatch(grid api.GridStatus) {
	var all api.GridSite
	for _, site := range grid.Sites {
		all.Idle, all.Running, all.Held = all.Idle+site.Idle, all.Running+site.Running, all.Held+site.Held
	}
	for _, trouble := range grid.Trouble {
		finding := Finding{"batch system", Warning, trouble, "the master keeps trying, and `hog grid status` follows it; " +
			"if a command fails, make it work for you on the head node, and restart the master, which keeps the PATH that it was started with"}
		if shrinking := grid.Target != nil && grid.Target.Max == 0; !shrinking && !e.hasPilots() {
			finding.Verdict = Failed
		}
		e.report(finding)
	}
	switch {
	case len(grid.Trouble) > 0:
	case grid.System != "":
		e.ok("batch system", "%s answers; pilots idle: %d, running: %d, held: %d", grid.System, all.Idle, all.Running, all.Held)
	case e.hasPilots():
		e.ok("batch system", "none is in use")
	default:
		e.warn("batch system", "none has been named, and the master finds no condor_q",
			"give `hog grid scale` one of --batch slurm, --via 'ssh ACCESS-POINT' and --hosts FILE")
	}
	e.judgeProblems(grid.Problems)
}

// judgeProblems gives one finding for the jobs that share a site and a state.
func (e *exam) judgeProblems(problems []api.GridProblem) {
	var firsts []api.GridProblem
	counts := map[[2]string]int{}
	for _, p := range problems {
		if counts[[2]string{p.Site, p.State}]++; counts[[2]string{p.Site, p.State}] == 1 {
			firsts = append(firsts, p)
		}
	}
	for _, p := range firsts {
		finding := Finding{
			Check: "site " + cmp.Or(p.Site, "unknown"), Verdict: Warning,
			Detail: fmt.Sprintf("pilots %s: %d, such as job %s: %s", p.State, counts[[2]string{p.Site, p.State}], p.Job, p.Reason),
		}
		reach := fmt.Sprintf("if they cannot reach %s, have that port opened in the head node's firewall", e.profile.Masters[0].Addr)
		switch p.State {
		case "idle":
			finding.Check, finding.Fix = "batch system", "ask for less with `hog grid scale --cores --memory --disk`, or for other sites"
		case "running":
			finding.Fix = "give them a minute; " + reach
		default:
			finding.Fix = reach + "; if the site is at fault, leave it out with `hog grid scale --avoid-site`; `hog grid status` has every reason"
			if !e.hasPilots() {
				finding.Verdict = Failed
			}
		}
		e.report(finding)
	}
}
