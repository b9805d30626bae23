package shell

import (
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/hog-grid/hog/fs/volume"
)

// formatSize writes a size in bytes or, for humans, as Hadoop does: 1023, 1 K, 3.8 K, 64 M.
func formatSize(size int64, human bool) string {
	if !human || size < 1024 {
		return strconv.FormatInt(size, 10)
	}
	unit, scale := 0, int64(1024)
	tenths := func() float64 { return math.Round(float64(size) / float64(scale) * 10) } // a half goes up, as in Java
	for ; tenths() >= 10240; unit++ {
		scale *= 1024
	}
	if size%scale == 0 {
		return fmt.Sprintf("%d %c", size/scale, "KMGTPE"[unit])
	}
	return fmt.Sprintf("%.1f %c", tenths()/10, "KMGTPE"[unit])
}

// printTable sets columns two spaces apart. The first is aligned left, and the others left or right.
func (r *run) printTable(rows [][]string, right bool) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	for _, row := range rows {
		for i := range row {
			if right && i > 0 {
				row[i] = fmt.Sprintf("%*s", widths[i], row[i])
			} else if i < len(row)-1 {
				row[i] = fmt.Sprintf("%-*s", widths[i], row[i])
			}
		}
		fmt.Fprintln(r.out, strings.Join(row, "  "))
	}
}

// A total is what is under a path.
type total struct {
	Path       string `json:"path"`
	Dirs       int64  `json:"dirs"`
	Files      int64  `json:"files"`
	Size       int64  `json:"size"`
	Replicated int64  `json:"size_with_replicas"`
}

// totals counts what is under each match or, with inside, under each entry of a match that is a directory.
func (r *run) totals(args []string, inside bool) []total {
	totals := []total{}
	r.each(args, func(match volume.Entry) (err error) {
		entries := []volume.Entry{match}
		if inside && match.Dir {
			entries, err = match.Children(r.ctx)
		}
		for i := 0; i < len(entries) && r.fatal == nil; i++ {
			if s, err := entries[i].Summarize(r.ctx); r.check(entries[i].Shown, err) {
				totals = append(totals, total{entries[i].Shown, s.Dirs, s.Files, s.Bytes, s.Replicated})
			}
		}
		return err
	})
	return totals
}

func defineDiskUsage(flags *flag.FlagSet) action {
	human, summary, header, asJSON := flags.Bool("h", false, ""), flags.Bool("s", false, ""), flags.Bool("v", false, ""), flags.Bool("json", false, "")
	ignore(flags, "x") // it leaves out snapshots
	return func(r *run, args []string) error {
		totals := r.totals(orDefault(args, "."), !*summary)
		if *asJSON {
			r.printJSON(totals)
			return nil
		}
		var rows [][]string
		if *header {
			rows = append(rows, []string{"SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"})
		}
		for _, t := range totals {
			rows = append(rows, []string{formatSize(t.Size, *human), formatSize(t.Replicated, *human), t.Path})
		}
		r.printTable(rows, false)
		return nil
	}
}

func defineCount(flags *flag.FlagSet) action {
	human, header, asJSON := flags.Bool("h", false, ""), flags.Bool("v", false, ""), flags.Bool("json", false, "")
	quotas, onlyQuotas := flags.Bool("q", false, ""), flags.Bool("u", false, "")
	ignore(flags, "x")
	return func(r *run, args []string) error {
		totals := r.totals(args, false)
		if *asJSON {
			r.printJSON(totals)
			return nil
		}
		line := func(quota [4]string, dirs, files, size, path string) {
			if *quotas || *onlyQuotas {
				fmt.Fprintf(r.out, "%12s %15s %15s %15s ", quota[0], quota[1], quota[2], quota[3])
			}
			if *quotas || !*onlyQuotas {
				fmt.Fprintf(r.out, "%12s %12s %18s ", dirs, files, size)
			}
			fmt.Fprintln(r.out, path)
		}
		if *header {
			line([4]string{"QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"}, "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME")
		}
		for _, t := range totals {
			line([4]string{"none", "inf", "none", "inf"}, formatSize(t.Dirs, *human), formatSize(t.Files, *human), formatSize(t.Size, *human), t.Path)
		}
		return nil
	}
}

type fileSystem struct {
	Name      string `json:"filesystem"`
	Size      int64  `json:"size"`
	Used      int64  `json:"used"`
	Available int64  `json:"available"`
}

func defineDiskFree(flags *flag.FlagSet) action {
	human, asJSON := flags.Bool("h", false, ""), flags.Bool("json", false, "")
	return func(r *run, args []string) error {
		systems := []fileSystem{}
		r.each(orDefault(args, "/"), func(e volume.Entry) error {
			space, err := e.Volume.Space(r.ctx, e.Path.Name)
			if err == nil {
				systems = append(systems, fileSystem{e.Place.Root(), space.Size, space.Used, space.Free})
			}
			return err
		})
		if *asJSON {
			r.printJSON(systems)
			return nil
		}
		rows := [][]string{{"Filesystem", "Size", "Used", "Available", "Use%"}}
		for _, s := range systems {
			share := fmt.Sprintf("%.0f%%", 100*float64(s.Used)/float64(max(1, s.Size)))
			rows = append(rows, []string{s.Name, formatSize(s.Size, *human), formatSize(s.Used, *human), formatSize(s.Available, *human), share})
		}
		r.printTable(rows, true)
		return nil
	}
}
