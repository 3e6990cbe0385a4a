package host

import (
	"errors"
)

// Fork opens a host that starts as a copy of this one, which must be in memory and have nothing under way.
// The copy costs little, since the two share their records and files until they change them.
func (h *Host) Fork(options Options) (*Host, error) {
	system, err := h.System()
	if err == nil {
		err = system.Store.Sync()
	}
	if err != nil {
		return nil, err
	}
	fork, err := openWith(options, h.memory.Fork())
	if err != nil {
		return nil, err
	}
	fork.system.Cloud.TakeAfter(system.Cloud.Cloud)
	if err := fork.system.Cloud.Files.LinkAll(system.Cloud.Files); err != nil {
		return nil, errors.Join(err, fork.Close())
	}
	return fork, nil
}
