package disk

import (
	"io"
	"slices"
)

// pieceSize is small enough for the scraps of memory that were last in use. Linux gives each write one contiguous
// piece of page cache, and a virtual machine hands the large free pieces back to its host, where they are slow to come by.
const pieceSize = 32 << 10

// InPieces returns a writer for a large file, which cuts its writes to the size that fills the page cache most steadily.
func InPieces(file io.Writer) io.Writer { return pieceWriter{file} }

type pieceWriter struct{ to io.Writer }

func (w pieceWriter) Write(p []byte) (written int, _ error) {
	for piece := range slices.Chunk(p, pieceSize) {
		n, err := w.to.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
