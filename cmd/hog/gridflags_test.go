package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/api"
)

func TestCoresAreDecimalAndSitesAreTrimmed(t *testing.T) {
	var spec api.PilotSpec
	app := &cli.Command{Flags: pilotSpecFlags(), Action: func(ctx context.Context, c *cli.Command) (err error) {
		spec, err = readPilotSpec(c, spec)
		return err
	}}
	require.NoError(t, app.Run(t.Context(), []string{"hog", "--cores", "016", "--avoid-site", "UCSD "}))
	require.Equal(t, 16, spec.Cores)
	require.Equal(t, []string{"UCSD"}, spec.Avoid)
}
