package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/daemon"
	"github.com/hog-grid/hog/cmd/hog/internal/meter"
	"github.com/hog-grid/hog/internal/logging"
)

const (
	// quietTime is how long a step may take before a command says what it is.
	quietTime = 2 * time.Second
	// reminderInterval is how often the reason for a long wait is said again.
	reminderInterval = 30 * time.Second
)

// stderr is standard error, with a bar at its foot while something is under way.
var stderr = meter.New(os.Stderr)

// say writes a line to standard error.
func say(format string, args ...any) { fmt.Fprintf(stderr, format+"\n", args...) }

func newLogger() *slog.Logger { return logging.New(daemon.Log()) }

// sayWaiting returns a function that says why something waits, without repeating itself at once.
func sayWaiting() func(reason string) {
	var mu sync.Mutex
	var last string
	var at time.Time
	return func(reason string) {
		mu.Lock()
		defer mu.Unlock()
		if since := time.Since(at); since >= reminderInterval || reason != last && since >= time.Second {
			last, at = reason, time.Now()
			if !strings.HasPrefix(reason, "waiting") {
				reason = "waiting: " + reason
			}
			say("hog: %s", reason)
		}
	}
}

// sayIfSlow says what is under way, unless over is called soon.
func sayIfSlow(doing string) (over func() bool) {
	return time.AfterFunc(quietTime, func() { say("hog: %s", doing) }).Stop
}

// show prints a result as JSON if that was asked for, and otherwise has write print it, in columns at its tabs.
func show[T any](c *cli.Command, result T, write func(table *tabwriter.Writer)) error {
	if c.Bool("json") {
		return printJSON(result)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	write(table)
	return table.Flush()
}

func printJSON[T any](result T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
