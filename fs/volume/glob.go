package volume

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/hog-grid/hog/internal/api"
)

const globCharacters = `*?[{\`

// maxAlternatives bounds what braces around slashes expand to.
const maxAlternatives = 10_000

// IsPattern reports whether text has any of a glob's characters.
func IsPattern(text string) bool { return strings.ContainsAny(text, globCharacters) }

// Glob returns what p matches, in name order: *, ?, [a-z], [^a] and {a,b}; only braces may span a slash. A name that
// exists as it is written is not a pattern, so that any name can be reached. No match is fs.ErrNotExist.
func (p Path) Glob(ctx context.Context) ([]Entry, error) {
	literal, err := p.Stat(ctx)
	first := strings.IndexAny(p.Shown, globCharacters)
	switch {
	case err == nil:
		return []Entry{literal}, nil
	case (first < 0 || p.Place == Web) && Missing(err):
		return nil, fs.ErrNotExist
	case first < 0 || !Missing(err) && !errors.Is(err, api.Invalid) && !errors.Is(err, syscall.ENAMETOOLONG):
		return nil, err
	}
	base, pattern := p.splitPattern(first)
	if !IsPattern(pattern) { // a ".." has undone it
		return nil, fs.ErrNotExist
	}
	alternatives, err := expandBraces(pattern)
	if err != nil {
		return nil, err
	}
	var all []Entry
	for _, alternative := range alternatives {
		matches := []Entry{{Path: base, Dir: true}}
		for pattern := range strings.SplitSeq(path.Clean(alternative), "/") {
			if matches, err = matchChildren(ctx, matches, pattern); err != nil {
				return nil, err
			}
		}
		all = append(all, matches...)
	}
	if len(all) == 0 {
		return nil, fs.ErrNotExist
	}
	if len(alternatives) > 1 {
		slices.SortFunc(all, func(a, b Entry) int { return strings.Compare(a.Path.Name, b.Path.Name) })
	}
	return slices.CompactFunc(all, func(a, b Entry) bool { return a.Path.Name == b.Path.Name }), nil
}

// splitPattern returns the directory in which matching starts, and the pattern below it. first is the index in
// p.Shown of its first glob character: only what was typed is a pattern, whatever the current directory is called.
func (p Path) splitPattern(first int) (base Path, pattern string) {
	base = p
	base.Shown = p.Shown[:strings.LastIndexByte(p.Shown[:first], '/')+1]
	pattern = path.Clean(p.Shown[len(base.Shown):])
	for strings.HasPrefix(pattern, "../") {
		base.Shown, pattern = base.Shown+"../", pattern[len("../"):]
	}
	for range strings.SplitSeq(pattern, "/") {
		base.Name = path.Dir(base.Name)
	}
	return base, pattern
}

// expandBraces returns patterns that match what pattern does, and have no slash between braces.
func expandBraces(pattern string) (expanded []string, _ error) {
	for todo := []string{pattern}; len(todo) > 0; todo = todo[1:] {
		pattern := todo[0]
		cuts := spanningBraces(pattern)
		if cuts == nil {
			expanded = append(expanded, pattern)
		}
		for i := 1; i < len(cuts); i++ {
			todo = append(todo, pattern[:cuts[0]]+pattern[cuts[i-1]+1:cuts[i]]+pattern[cuts[len(cuts)-1]+1:])
		}
		if len(expanded)+len(todo) > maxAlternatives {
			return nil, fmt.Errorf("the braces of a pattern may give %d paths", maxAlternatives)
		}
	}
	return expanded, nil
}

// spanningBraces finds the first outer braces around a slash, and returns where they and their commas are.
func spanningBraces(pattern string) (cuts []int) {
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.Contains(pattern[cuts[0]:i], "/") {
				return append(cuts, i)
			}
		}
	}
	return nil
}

// matchChildren returns the entries of dirs that match one part of a pattern, in the order of dirs.
func matchChildren(ctx context.Context, dirs []Entry, pattern string) ([]Entry, error) {
	matches := make([][]Entry, len(dirs))
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.SetLimit(ParallelLookups)
	for i, dir := range dirs {
		if dir.Dir {
			lookups.Go(func() (err error) {
				matches[i], err = dir.matches(ctx, pattern)
				return err
			})
		}
	}
	if err := lookups.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(matches...), nil
}

func (p Path) matches(ctx context.Context, pattern string) ([]Entry, error) {
	switch literal, err := p.Join(pattern).Stat(ctx); {
	case err == nil:
		return []Entry{literal}, nil
	case !IsPattern(pattern):
		return nil, unlessMissing(err)
	case !doublestar.ValidatePattern(pattern):
		return nil, fmt.Errorf("%q is not a whole pattern; a bracket or a brace is not closed", pattern)
	}
	children, err := p.Children(ctx)
	return slices.DeleteFunc(children, func(e Entry) bool { return !doublestar.MatchUnvalidated(pattern, e.Info.Name) }), unlessMissing(err)
}

func unlessMissing(err error) error {
	if Missing(err) {
		return nil
	}
	return err
}
