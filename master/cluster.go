package master

import (
	"cmp"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/state"
)

func (s *server) routeCluster() {
	s.route(api.Arrange, (*leader).arrange)
	s.route(api.GetStatus, func(l *leader, _ call, _ api.None) (api.Status, error) { return l.view(l.status), nil })
	s.route(api.GetSettings, func(l *leader, _ call, _ api.None) (list []api.Setting, _ error) {
		for _, s := range allSettings {
			list = append(list, api.Setting{Key: s.key, Value: s.value(l.state), About: s.about})
		}
		return list, nil
	})
	s.route(api.SetSetting, (*leader).setSetting)
	s.route(api.StopPilot, (*leader).stopPilot)
	s.route(api.AddMaster, (*leader).addMaster)
	s.route(api.RemoveMaster, (*leader).removeMaster)
	s.mesh.HandleStream(api.Backup, s.sendSnapshot)
}

func (l *leader) setSetting(c call, change api.Setting) (api.None, error) {
	err := checkSetting(change)
	if err == nil {
		_, err = l.propose(c.RequestID, state.Command{Set: &state.Set{Key: change.Key, Value: change.Value}})
		l.locked(l.refreshSettings)
	}
	return api.None{}, err
}

func (l *leader) stopPilot(_ call, id api.NodeID) (_ api.None, err error) {
	l.locked(func() {
		m := l.members[id]
		if m == nil || m.isHome() || !m.connected() {
			err = api.Errorf(api.NotFound, "there is no live pilot %q; `hog status` lists those that there are", id)
			return
		}
		l.dismiss(m)
	})
	return api.None{}, err
}

// dismiss has a pilot hand over all that it has, and then exit for good.
func (l *leader) dismiss(m *member) {
	m.dismissed = true
	l.drain(m)
}

func (l *leader) status() api.Status {
	status := api.Status{Pilots: []api.PilotStatus{}, Jobs: len(l.jobs), Traffic: l.traffic}
	for _, n := range l.log.masters() {
		master := api.MasterStatus{ID: n.ID, Addr: n.Addr, Leader: n.ID == l.mesh.Self().ID, State: api.Dead, Stored: l.places.Used(n.ID)}
		if m := l.members[n.ID]; m != nil {
			master.State, master.PID, master.Dir, master.Disk = m.state, m.about.PID, m.about.Dir, m.about.Disk
		}
		status.Masters = append(status.Masters, master)
	}
	for _, m := range l.members {
		if about := m.about; !m.isHome() {
			status.Pilots = append(status.Pilots, api.PilotStatus{
				ID: m.ID, Site: m.Site, State: m.state, Host: about.Hints.Host, Addr: m.Addr, PID: about.PID, Dir: about.Dir,
				Slots: about.Slots, Running: l.sched.Running(m.ID), Memory: about.Memory, Disk: about.Disk,
				Stored: l.places.Used(m.ID), Ring: m.ring.Members, Reachable: m.reachable, Ticket: m.ticket, Traffic: m.traffic,
			})
		}
	}
	slices.SortFunc(status.Pilots, func(a, b api.PilotStatus) int { return cmp.Or(cmp.Compare(a.Site, b.Site), cmp.Compare(a.ID, b.ID)) })
	return status
}
