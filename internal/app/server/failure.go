package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/vsh/vsh"
	"github.com/vsh/vsh/internal/app/server/store"
	"github.com/vsh/vsh/internal/kernel/budget"
	"github.com/vsh/vsh/internal/kernel/overlay"
	"github.com/vsh/vsh/proc"
	"github.com/vsh/vsh/vfs"
)

// A failure is an answer other than success.
type failure struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"error"`
	cause   error  // for the log alone
}

func (f *failure) Error() string { return f.Message }

func fail(status int, code, format string, args ...any) *failure {
	return &failure{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return fail(http.StatusBadRequest, "bad_request", format, args...)
}

func tooLarge(limit int64) *failure {
	return fail(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than %s", budget.FormatBytes(limit))
}

const statusClientGone = 499 // as nginx logs it

var (
	errNoToken    = &failure{status: http.StatusUnauthorized, Code: "unauthorized", Message: "send a valid token as Authorization: Bearer TOKEN"}
	errNoShell    = &failure{status: http.StatusNotFound, Code: "not_found", Message: "no such shell"}
	errSlow       = &failure{status: http.StatusRequestTimeout, Code: "too_slow", Message: "the body came too slowly"}
	errRate       = &failure{status: http.StatusTooManyRequests, Code: "rate_limited", Message: "the tenant is over its rate of requests"}
	errTenantBusy = &failure{status: http.StatusTooManyRequests, Code: "busy", Message: "the tenant has too many requests under way"}
	errShellBusy  = &failure{status: http.StatusTooManyRequests, Code: "busy", Message: "the shell is busy with other requests"}
	errServerBusy = &failure{status: http.StatusServiceUnavailable, Code: "overloaded", Message: "the server has too many requests under way"}
	errStopping   = &failure{status: http.StatusServiceUnavailable, Code: "stopping", Message: "the server is stopping"}
	errGone       = &failure{status: statusClientGone, Code: "canceled", Message: "the client has gone"}
	errWithdrawn  = &failure{status: statusClientGone, Code: "canceled", Message: "the client has cancelled the request"}
)

func isBreach(err error) bool {
	_, is := errors.AsType[*budget.Breach](err)
	return is
}

// storeFailure explains an error of the store, whose own words may name hosts and files.
func storeFailure(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrNotFound):
		return errNoShell
	case errors.Is(err, store.ErrShells):
		return errShellQuota
	case errors.Is(err, store.ErrBytes):
		return errByteQuota
	case errors.Is(err, store.ErrStale), errors.Is(err, store.ErrBusy):
		return fail(http.StatusServiceUnavailable, "lease_lost", "%v; nothing was stored", err)
	}
	return &failure{http.StatusServiceUnavailable, "store_unavailable", "the store is down or full", err}
}

// unlessOwn is storeFailure, but for the error that the store only passes on from its caller's function.
func unlessOwn(err, own error) error {
	if own != nil && errors.Is(err, own) {
		return own
	}
	return storeFailure(err)
}

// explain returns the answer for any error of a handler.
func explain(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	} else if breach, ok := errors.AsType[*budget.Breach](err); ok {
		return fail(http.StatusTooManyRequests, "quota", "the shell does not fit: %v", breach)
	} else if onPath, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, vsh.ErrJournal) {
		return fileFailure(onPath)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return errGone
	case errors.Is(err, overlay.ErrOverBudget):
		return fail(http.StatusTooManyRequests, "quota", "the shell's files do not fit the tenant's memory or temporary bytes")
	case errors.Is(err, syscall.ENOSPC) && !errors.Is(err, vsh.ErrJournal):
		return &failure{http.StatusInsufficientStorage, "disk_full", "the server's temporary disk is full", err}
	case errors.Is(err, vsh.ErrJournal):
		return &failure{http.StatusServiceUnavailable, "journal_unavailable", "the audit journal cannot be written", err}
	case errors.Is(err, vsh.ErrBadState):
		return &failure{http.StatusInternalServerError, "bad_state", message(err), err}
	}
	return &failure{http.StatusInternalServerError, "internal", "the server failed; its log has the cause", err}
}

// fileFailure explains an error of a shell's filesystem, which shows no host path.
func fileFailure(err *fs.PathError) *failure {
	status, code := http.StatusConflict, "conflict"
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, vfs.ErrNoChange):
		status, code = http.StatusNotFound, "no_such_file"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		status, code = http.StatusForbidden, "denied"
	case errors.Is(err, syscall.ENOSPC):
		status, code = http.StatusInsufficientStorage, "disk_full"
	case errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ENAMETOOLONG):
		status, code = http.StatusBadRequest, "bad_request"
	}
	return fail(status, code, "%.300s: %s", err.Path, proc.Reason(err))
}

var (
	errShellQuota = fail(http.StatusTooManyRequests, "quota", "%v", store.ErrShells)
	errByteQuota  = fail(http.StatusInsufficientStorage, "quota", "%v", store.ErrBytes)
)
