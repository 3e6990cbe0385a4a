package packaging

import (
	"io/fs"
	"syscall"
	"time"
)

func statusOf(info fs.FileInfo) (changed time.Time, inode uint64) {
	status := info.Sys().(*syscall.Stat_t)
	return time.Unix(status.Ctimespec.Unix()), status.Ino
}
