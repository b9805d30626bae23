package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestAWrongOutputIsRefused(t *testing.T) {
	m := &match{cluster: &cluster{bench: &bench{runs: 1, ctx: t.Context(), dir: t.TempDir()}}}
	c := comparison{hogs: []contender{{run: script(`printf 'a\nb\n' >out`)}}, peers: []contender{{run: script(`printf 'b\na\n' >out`)}}}
	_, err := m.compare(c)
	require.NoError(t, err)
	c.ordered = true
	_, err = m.compare(c)
	require.ErrorContains(t, err, "contender 2 wrote")
}

func TestChecks(t *testing.T) {
	h := &rig.Hog{T: t, Dir: t.TempDir()}
	input := h.Write("in", "b a\na\n")
	for _, c := range []struct {
		check check
		right string
		wrong []string
	}{
		{checkSame, "b a\na\n", []string{"a\nb a\n"}},
		{checkSorted, "a\nb a\n", []string{"b a\na\n", "a\n", "a\na\n"}},
		{checkCounts, "b\t1\na\t2\n", []string{"b\t2\na\t1\n", "a\t1\nb\t1\na\t1\n", ""}},
	} {
		require.NoError(t, c.check(input, h.Write("out", c.right)))
		for _, wrong := range c.wrong {
			require.Error(t, c.check(input, h.Write("out", wrong)), wrong)
		}
	}
}
