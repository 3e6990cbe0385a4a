//go:build !linux && !darwin

package packaging

import (
	"io/fs"
	"time"
)

// statusOf returns the zero time, since this system does not tell when a file's status changed.
func statusOf(fs.FileInfo) (changed time.Time, inode uint64) { return changed, 0 }
