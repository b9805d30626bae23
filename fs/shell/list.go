package shell

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/volume"
)

// A listing is the state of one -ls.
type listing struct {
	pathsOnly, dirItself, human, printable, recursive, asJSON bool
	reverse, bySize, byTime                                   bool

	*run
	sizeWidth  int
	rows       []row // for JSON
	traitsText remembered[traits]
	timeText   remembered[int64] // by the second
}

type row struct {
	Path        string    `json:"path"`
	Dir         bool      `json:"dir"`
	Size        int64     `json:"size"`
	Mode        string    `json:"mode"`
	Modified    time.Time `json:"modified"`
	Replication int       `json:"replication,omitempty"`
	BlockSize   int64     `json:"block_size,omitempty"`
	GridOnly    bool      `json:"grid_only,omitempty"`
}

func defineList(flags *flag.FlagSet) action {
	l := &listing{rows: []row{}, sizeWidth: 10}
	for name, value := range map[string]*bool{
		"C": &l.pathsOnly, "d": &l.dirItself, "h": &l.human, "q": &l.printable, "R": &l.recursive, "json": &l.asJSON,
		"r": &l.reverse, "S": &l.bySize, "t": &l.byTime,
	} {
		flags.BoolVar(value, name, false, "")
	}
	ignore(flags, "u") // the time of access is that of the last change
	return func(r *run, args []string) error {
		l.run = r
		r.each(orDefault(args, "."), func(e volume.Entry) error {
			if e.Dir && !l.dirItself {
				return l.listDir(e)
			}
			l.widen(e.Info)
			l.show(e)
			return nil
		})
		if l.asJSON {
			r.printJSON(l.rows)
		}
		return nil
	}
}

func (l *listing) listDir(dir volume.Entry) error {
	children, err := dir.Volume.List(l.ctx, dir.Path.Name) // not Children, which takes nearly three times the memory
	if err != nil {
		return err
	}
	if len(children) > 0 && !l.pathsOnly && !l.asJSON && !l.recursive {
		fmt.Fprintf(l.out, "Found %d items\n", len(children))
	}
	if l.reverse || l.byTime || l.bySize { // they come in name order
		slices.SortStableFunc(children, l.compare)
	}
	l.widen(children...)
	for _, info := range children {
		child := volume.Entry{Path: dir.Join(info.Name), Info: info}
		l.show(child)
		if child.Dir && l.recursive && l.fatal == nil {
			l.check(child.Shown, l.listDir(child))
		}
	}
	return nil
}

func (l *listing) compare(a, b hogfs.Info) int {
	if l.reverse {
		a, b = b, a
	}
	switch {
	case l.byTime:
		return b.Modified.Compare(a.Modified)
	case l.bySize:
		return cmp.Compare(b.Size, a.Size)
	}
	return cmp.Compare(a.Name, b.Name)
}

func (l *listing) widen(entries ...hogfs.Info) {
	var largest int64
	for i := range entries {
		largest = max(largest, entries[i].Size)
	}
	l.sizeWidth = max(l.sizeWidth, len(strconv.FormatInt(largest, 10)))
}

func (l *listing) show(e volume.Entry) {
	size := max(0, e.Size)
	if l.printable {
		e.Shown = strings.Map(printableOnly, e.Shown)
	}
	switch {
	case l.asJSON:
		l.rows = append(l.rows, row{e.Shown, e.Dir, size, volume.OctalMode(e.Mode), e.Modified, e.Storage.Replication, e.Storage.BlockSize, e.Storage.GridOnly})
	case l.pathsOnly:
		fmt.Fprintln(l.out, e.Shown)
	default:
		line := append(l.out.AvailableBuffer(), l.traitColumns(e.Info)...)
		text := formatSize(size, l.human)
		for range l.sizeWidth - len(text) {
			line = append(line, ' ')
		}
		line = append(append(append(line, text...), l.timeColumn(e.Modified)...), e.Shown...)
		_, _ = l.out.Write(append(line, '\n')) // flush reports an error
	}
}

// A remembered is the text that was made of the latest value. Neighbours in a listing mostly share their columns, and
// to format those anew would take much of its time.
type remembered[Value comparable] struct {
	value Value
	text  string
}

func (r *remembered[Value]) of(value Value, format func() string) string {
	if r.text == "" || r.value != value {
		r.value, r.text = value, format()
	}
	return r.text
}

// traits are what a line shows before the size.
type traits struct {
	dir         bool
	mode        fs.FileMode
	replication int
}

func (l *listing) traitColumns(info hogfs.Info) string {
	return l.traitsText.of(traits{info.Dir, info.Mode, info.Storage.Replication}, func() string {
		kind, replication := "-", strconv.Itoa(info.Storage.Replication)
		if info.Dir {
			kind, replication = "d", "-"
		}
		return fmt.Sprintf("%s%s %3s %s %s ", kind, symbolicMode(info.Mode), replication, l.owner(), volume.Group)
	})
}

func (l *listing) timeColumn(t time.Time) string {
	return l.timeText.of(t.Unix(), func() string { return t.Local().Format(" 2006-01-02 15:04 ") })
}

func printableOnly(r rune) rune {
	if unicode.IsGraphic(r) {
		return r
	}
	return '?'
}

func (r *run) owner() string { return cmp.Or(r.Paths.Owner, "-") }
