package main

import (
	"context"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/units"
)

// maxCores bounds every flag that counts cores or slots.
const maxCores = 4096

// sizeFlag is a flag whose value, such as 2GiB, goes to a number of bytes.
func sizeFlag(name, usage string, into *int64) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Action: func(_ context.Context, _ *cli.Command, text string) (err error) {
		if *into, err = units.ParseSize(text); err != nil {
			return usagef("--%s: %w", name, err)
		}
		return nil
	}}
}

// countFlag is a flag whose value is a whole number in a range.
func countFlag(name, usage string, least, most int, into *int) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Action: func(_ context.Context, _ *cli.Command, text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least || *into > most {
			return usagef("--%s takes a number from %d to %d", name, least, most)
		}
		return nil
	}}
}

func jsonFlag() cli.Flag { return boolFlag("json", "print JSON") }

func boolFlag(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, HideDefault: true}
}

func portRangeFlag(into *mesh.PortRange) cli.Flag {
	return &cli.StringFlag{Name: "port-range", Usage: "have pilots listen on a port in `FIRST-LAST` (default: any)", Action: func(_ context.Context, _ *cli.Command, text string) (err error) {
		if *into, err = mesh.ParsePortRange(text); err != nil {
			return usagef("--port-range: %w", err)
		}
		return nil
	}}
}

// keepLocal keeps the commands below one from taking its flags, which they would do nothing with.
func keepLocal(flags []cli.Flag) {
	for _, flag := range flags {
		switch flag := flag.(type) {
		case *cli.StringFlag:
			flag.Local = true
		case *cli.DurationFlag:
			flag.Local = true
		case *cli.BoolFlag:
			flag.Local = true
		}
	}
}
