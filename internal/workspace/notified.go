package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/driftaudit/driftaudit/internal/order"
)

// Notified has a key for each item that notify has announced, and that still applied when notify last ran.
type Notified struct {
	Keys map[string]bool
	// Exists is false if the workspace has no state/notified.
	Exists  bool
	version string
}

type notifiedJSON struct {
	Format    int      `json:"format"`
	Announced []string `json:"announced"`
}

// Notified reads state/notified.
func (w *Workspace) Notified(ctx context.Context) (Notified, error) {
	text, version, err := w.store.read(ctx, notifiedFile)
	n := Notified{map[string]bool{}, err == nil, version}
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	var stored notifiedJSON
	if err == nil && (json.Unmarshal(text, &stored) != nil || stored.Format != 1) {
		err = fmt.Errorf("%s is damaged, or from a newer driftaudit: delete it to announce all that is open again",
			w.Path(notifiedFile))
	}
	for _, key := range stored.Announced {
		n.Keys[key] = true
	}
	return n, err
}

// SetNotified replaces the stored keys. was is the result of an earlier call to Notified. If another command has
// written the file since then, its version is kept. An item may then be announced twice, but none is missed.
func (w *Workspace) SetNotified(ctx context.Context, was Notified, keys []string) error {
	sorted := order.Distinct(keys)
	text, _ := json.Marshal(notifiedJSON{1, sorted}) // encoding strings cannot fail
	if err := w.store.write(ctx, notifiedFile, text, was.version); !errors.Is(err, ErrChanged) {
		return err
	}
	return nil
}

// CheckNotifiable fails unless SetNotified can write.
func (w *Workspace) CheckNotifiable(ctx context.Context) error {
	return w.store.checkWritable(ctx, stateFolder)
}
