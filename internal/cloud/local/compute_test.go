package local

import (
	"testing"

	"formwork/internal/catalog"
	"formwork/internal/cloud"
	"formwork/internal/store"
)

func TestComputeCallsAreInTheirModels(t *testing.T) {
	for _, service := range compute(cloud.New(catalog.New(), store.New(&store.Memory{}))) {
		if err := service.Check(); err != nil {
			t.Errorf("%s: %v", service.Name(), err)
		}
	}
}
