package sqlite

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
)

// headSuffix ends the name of the file that holds the head.
const headSuffix = "-head"

// head says what the other files must hold. A log alone cannot: one that has lost its
// end looks like one whose last commit a crash cut short.
//
// It is written after each commit is synced, and is never synced itself. So it survives
// a killed process, and after a power cut it may claim too little but never too much.
type head struct {
	// Committed counts the bytes of every entry that was ever acknowledged.
	Committed int64
	// Log is the number of the log that has the last of them.
	Log int64
	// Table is how the SQLite file looked when it was last known to be whole.
	Table stamp
}

// stamp changes when a file does.
type stamp struct{ Size, Modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

// readHead returns the zero head, which claims nothing, if there is none or a power cut has spoilt it.
func readHead(statePath string) (h head, err error) {
	data, err := os.ReadFile(statePath + headSuffix)
	if size := binary.Size(h); len(data) == size+numberSize && checksum(data[:size]) == binary.LittleEndian.Uint32(data[size:]) {
		_, err = binary.Decode(data, binary.LittleEndian, &h)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	return h, err
}

func (h head) writeTo(file *os.File) error {
	data, err := binary.Append(nil, binary.LittleEndian, h)
	if err == nil {
		_, err = file.WriteAt(binary.LittleEndian.AppendUint32(data, checksum(data)), 0)
	}
	return err
}
