package master

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/namespace"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	surveyPage  = 200
	atRiskShown = 50
)

func (l *leader) survey(_ call, request api.ListRequest) (api.Survey, error) {
	survey := api.Survey{AtRisk: []api.Surveyed{}, Entries: []api.Surveyed{}, Blocks: []api.SurveyedBlock{}}
	if err := l.view(l.checkReported); err != nil {
		return survey, err
	}
	tree := l.state.Tree()
	root, err := tree.Lookup(request.Path)
	if err != nil {
		return survey, err
	}
	if root.Dir == 0 {
		survey.Surveyed = l.surveyFile(request.Path, root)
		l.surveyBlocks(&survey, root.Blocks, request.After)
		return survey, nil
	}
	survey.Surveyed = surveyed(request.Path, root)
	for child := range tree.Children(root, "") {
		entry := l.surveyTree(tree, path.Join(request.Path, child.Name), child, &survey.AtRisk)
		addSurveyed(&survey.Surveyed, entry)
		switch {
		case child.Name <= request.After:
		case len(survey.Entries) < surveyPage:
			survey.Entries = append(survey.Entries, entry)
		default:
			survey.Next = api.EscapedPath(path.Base(string(survey.Entries[surveyPage-1].Path)))
		}
	}
	survey.AtRisk = worstOff(survey.AtRisk)
	return survey, nil
}

func surveyed(name string, e namespace.Entry) api.Surveyed {
	info := e.Info()
	return api.Surveyed{
		Path: api.EscapedPath(name), Dir: info.Dir, Modified: api.ToMillis(info.Modified),
		Replication: info.Storage.Replication, GridOnly: info.Storage.GridOnly,
	}
}

func addSurveyed(sum *api.Surveyed, more api.Surveyed) {
	sum.Files, sum.Bytes = sum.Files+more.Files, sum.Bytes+more.Bytes
	for risk, n := range more.Blocks {
		sum.Blocks[risk] += n
	}
}

func (l *leader) surveyTree(tree *namespace.Tree, name string, root namespace.Entry, atRisk *[]api.Surveyed) api.Surveyed {
	sum := surveyed(name, root)
	tree.Walk(name, root, func(name string, e namespace.Entry) {
		if e.Dir != 0 {
			return
		}
		file := l.surveyFile(name, e)
		if addSurveyed(&sum, file); slices.Max(file.Blocks[api.Thin:]) > 0 {
			if *atRisk = append(*atRisk, file); len(*atRisk) > 2*atRiskShown {
				*atRisk = worstOff(*atRisk)
			}
		}
	})
	return sum
}

func worstOff(files []api.Surveyed) []api.Surveyed {
	slices.SortStableFunc(files, func(a, b api.Surveyed) int {
		worse := func(risk api.Risk) int { return cmp.Compare(b.Blocks[risk], a.Blocks[risk]) }
		return cmp.Or(worse(api.Missing), worse(api.Fragile), worse(api.Thin))
	})
	return files[:min(len(files), atRiskShown)]
}

func (l *leader) surveyFile(name string, e namespace.Entry) api.Surveyed {
	file := surveyed(name, e)
	file.Files, file.Bytes = 1, api.TotalSize(e.Blocks)
	for _, b := range e.Blocks {
		risk, _ := l.risk(b.ID)
		file.Blocks[risk]++
	}
	return file
}

// surveyBlocks lists a page of a file's blocks. after is the number of those to pass over.
func (l *leader) surveyBlocks(survey *api.Survey, blocks []api.Block, after string) {
	first, _ := strconv.Atoi(after)
	for i := max(0, first); i < len(blocks); i++ {
		if len(survey.Blocks) == surveyPage {
			survey.Next = api.EscapedPath(strconv.Itoa(i))
			return
		}
		risk, holders := l.risk(blocks[i].ID)
		survey.Blocks = append(survey.Blocks, api.SurveyedBlock{Index: i, Size: blocks[i].Size, Risk: risk, Replicas: asReplicas(holders)})
	}
}

// risk takes the lock for one block at a time, so that a long survey holds nothing else up.
func (l *leader) risk(id api.BlockID) (api.Risk, []api.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	holders := l.places.Replicas(id)
	switch _, standing := l.state.Block(id); {
	case standing != state.Referenced:
		return api.Safe, holders // its file has been removed meanwhile
	case len(holders) == 0:
		return api.Missing, holders
	case !slices.ContainsFunc(holders, func(n api.Node) bool { return n.Site == api.HomeSite || n.Site != holders[0].Site }):
		return api.Fragile, holders
	case l.places.UnderReplicated(id):
		return api.Thin, holders
	}
	return api.Safe, holders
}
