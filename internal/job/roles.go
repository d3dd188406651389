package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/driftaudit/driftaudit/internal/observe"
	"github.com/driftaudit/driftaudit/internal/observe/redact"
	"github.com/driftaudit/driftaudit/internal/observed"
	"github.com/driftaudit/driftaudit/internal/roles"
	"github.com/driftaudit/driftaudit/internal/workspace"
)

// siteTimeout keeps init quick if AWS cannot be reached. A workspace is usable without the roles' folder.
const siteTimeout = 30 * time.Second

// WriteRoles writes the folder from which the audit's roles are deployed, and returns the details of the
// organization that it filled in. If the folder already exists, it does nothing and returns nil.
func (r Runner) WriteRoles(ctx context.Context, dir string, settings observed.Settings) (*observe.Site, error) {
	if _, err := os.Lstat(dir); err == nil {
		return nil, nil
	}
	if strings.Contains(settings.RoleName, "/") {
		return nil, errors.New("the templates cannot create a role that has a path")
	}
	if strings.EqualFold(settings.RoleName, roles.AuditorRole) {
		return nil, errors.New("the member role cannot be named " + roles.AuditorRole + ", like the auditor's")
	}
	ctx, cancel := context.WithTimeout(ctx, siteTimeout)
	defer cancel()
	cfg, err := r.LoadAWS(ctx, settings.Profile, settings.Region)
	if err != nil {
		return nil, fmt.Errorf("could not load the AWS settings: %s", redact.Text(err.Error()))
	}
	if cfg.Region == "" {
		return nil, errNoRegion
	}
	site, err := observe.FindSite(ctx, cfg)
	if err != nil {
		return nil, err
	}
	access := workspace.FolderMode(filepath.Dir(dir))
	if err := roles.Write(dir, access, site, cmp.Or(settings.RoleName, roles.DefaultMemberRole)); err != nil {
		return nil, err
	}
	return site, nil
}
