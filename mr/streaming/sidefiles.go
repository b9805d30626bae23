package streaming

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hog-grid/hog/mr"
)

// Only a task that writes a part can add files to the output. So a mapper's files go through the shuffle to a
// reducer, which also makes them count exactly once. Their pieces have the empty key, and are the only records
// with an order: the file's name, a zero byte, and the piece's number.
const sidePiece, sideTrailer = 64 << 10, 1 + 4

// sendSideFiles emits the files below dir.
func sendSideFiles(t *mr.Task, dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name := path[len(dir)+1:]
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s in its output directory is not a regular file", name)
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		piece := make([]byte, sidePiece)
		for number := uint32(0); err == nil; number++ {
			var n int
			n, err = io.ReadFull(file, piece)
			t.EmitOrdered(nil, binary.BigEndian.AppendUint32([]byte(name+"\x00"), number), piece[:n])
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		return err
	})
}

// A sideReceiver writes the mappers' files in a reducer's output directory.
type sideReceiver struct {
	task *mr.Task
	err  error
}

func (r *sideReceiver) receive(order, piece []byte) {
	if r.err != nil {
		return
	}
	name, first := string(order[:len(order)-sideTrailer]), binary.BigEndian.Uint32(order[len(order)-4:]) == 0
	if r.err = r.append(name, first, piece); errors.Is(r.err, fs.ErrExist) {
		r.err = fmt.Errorf("two mappers wrote %s in the output; give each task's files names of their own", name)
	}
}

func (r *sideReceiver) append(name string, first bool, piece []byte) error {
	dir, err := r.task.OutputDir()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	flags := os.O_WRONLY | os.O_APPEND
	if first {
		flags |= os.O_CREATE | os.O_EXCL
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
	}
	file, err := root.OpenFile(name, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(piece)
	return cmp.Or(err, file.Close())
}
