package main

import (
	"context"
	"fmt"
	"os"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/doctor"
	"github.com/hog-grid/hog/internal/client"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "find out why nothing is happening, and how to mend it",
		Description: "It checks the binary, your credentials, the master's port, the disk at home, the batch system, each site and\n" +
			"each running job. It changes nothing, and exits with 1 if a check has failed.",
		Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 0, runDoctor),
	}
}

func runDoctor(ctx context.Context, c *cli.Command) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home, err := client.DefaultHome()
	if err != nil {
		return err
	}
	var findings []doctor.Finding
	var failed int64
	doctor.Examine(ctx, self, home, func(f doctor.Finding) {
		if findings = append(findings, f); f.Verdict == doctor.Failed {
			failed++
		}
		if c.Bool("json") {
			return
		}
		// Each is printed at once, since the next check may take some seconds.
		if fmt.Printf("%-8s %s: %s\n", f.Verdict, f.Check, f.Detail); f.Fix != "" {
			fmt.Printf("%-8s fix: %s\n", "", f.Fix)
		}
	}, sayWaiting())
	if err = ctx.Err(); err == nil && c.Bool("json") {
		err = printJSON(findings)
	}
	if err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%s failed", plural(failed, "check"))
}
