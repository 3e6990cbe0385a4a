// Package sts issues credentials and says whose they are.
//
// An access key spells its account, so finding a request's account reads nothing.
// A user can assume any role, whether it exists or not, and is not held to it. Code and state machines are.
package sts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"formwork/internal/aws"
	"formwork/internal/aws/wire"
	"formwork/internal/cloud/toolkit"
	"formwork/internal/store"
)

// The kinds of access key, as AWS prefixes them.
const (
	Temporary = "ASIA"
	Permanent = "AKIA"
)

// keyMark follows the kind in formwork's keys, to tell them from a user's real ones.
const keyMark = "FW"

// Key returns the access key id for a holder in an account. It is always the same.
func Key(kind, account, holder string) string {
	number, _ := strconv.ParseUint(account, 10, 64)
	sum := sha256.Sum256([]byte(holder))
	spelled := slices.Concat(binary.BigEndian.AppendUint64(nil, number)[3:], sum[:5])
	return kind + keyMark + base32.StdEncoding.EncodeToString(spelled)[:14]
}

// Account returns the account of a key that [Key] made, or "".
func Account(accessKey string) string {
	if len(accessKey) != 20 || accessKey[:6] != Temporary+keyMark && accessKey[:6] != Permanent+keyMark {
		return ""
	}
	number, err := base32.StdEncoding.DecodeString(accessKey[6:14])
	if err != nil || len(number) != 5 {
		return ""
	}
	if account := fmt.Sprintf("%012d", binary.BigEndian.Uint64(append(make([]byte, 3), number...))); aws.IsAccount(account) {
		return account
	}
	return ""
}

// Credentials are what a client signs with. Only the key id means anything to formwork.
type Credentials struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	Expiration                                 time.Time
}

// Env returns the variables that give a process the credentials.
func (c Credentials) Env() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + c.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + c.SecretAccessKey, "AWS_SESSION_TOKEN=" + c.SessionToken}
}

// Identity is a caller.
type Identity struct {
	Account string `json:"account"`
	ARN     string `json:"arn"`
	UserID  string `json:"userId"`
	// HeldTo is the ARN of the role whose policies bind the caller, and Source that of the function or state machine that it is.
	HeldTo string `json:"heldTo,omitempty"`
	Source string `json:"source,omitempty"`
}

// Name returns the last part of the caller's ARN: a session's name, or root.
func (i Identity) Name() string { return i.ARN[strings.LastIndexAny(i.ARN, ":/")+1:] }

// Service is STS.
type Service struct {
	store *store.Store
	// sessions holds, by access key, the identities that have been read or written.
	sessions sync.Map
}

// New returns STS.
func New(records *store.Store) *Service { return &Service{store: records} }

func sessionKey(accessKey string) store.Key { return store.Key{Bucket: "sts/sessions", ID: accessKey} }

// Caller returns who signs with a key: a session, or else the account's root.
func (s *Service) Caller(scope aws.Scope, accessKey string) (Identity, error) {
	if Account(accessKey) != "" {
		if known, isKnown := s.sessions.Load(accessKey); isKnown {
			return known.(Identity), nil
		}
		identity, found, err := store.Get[Identity](s.store, sessionKey(accessKey))
		if found {
			s.sessions.LoadOrStore(accessKey, identity)
		}
		if found || err != nil {
			return identity, err
		}
	}
	return Identity{Account: scope.Account, ARN: "arn:" + scope.Partition() + ":iam::" + scope.Account + ":root", UserID: scope.Account}, nil
}

// Assume starts a session in the account of a role.
func (s *Service) Assume(roleARN, sessionName string, lasts time.Duration) (Credentials, Identity, error) {
	return s.AssumeFor("", roleARN, sessionName, lasts)
}

// AssumeFor is Assume for a function or a state machine, by its ARN, which is then held to the role.
func (s *Service) AssumeFor(source, roleARN, sessionName string, lasts time.Duration) (Credentials, Identity, error) {
	parts := strings.SplitN(roleARN, ":", 6)
	if len(parts) < 6 || parts[2] != "iam" || !aws.IsAccount(parts[4]) || !strings.HasPrefix(parts[5], "role/") {
		return Credentials{}, Identity{}, wire.Errorf("ValidationError", "%s is invalid", roleARN)
	}
	account := parts[4]
	identity := Identity{
		Account: account,
		ARN:     fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", parts[1], account, path.Base(parts[5]), sessionName),
		UserID:  Key("AROA", account, roleARN) + "A:" + sessionName,
	}
	if source != "" {
		identity.HeldTo, identity.Source = roleARN, source
	}
	return s.issue(identity, lasts), identity, nil
}

func (s *Service) issue(identity Identity, lasts time.Duration) Credentials {
	key := Key(Temporary, identity.Account, identity.ARN+identity.Source)
	if known, _ := s.Caller(aws.Scope{}, key); known != identity { // or each invocation would wait for the disk
		s.store.Append(store.Put(sessionKey(key), identity))
		s.sessions.Store(key, identity)
	}
	filler := sha256.Sum256([]byte(key))
	return Credentials{
		AccessKeyID: key, SecretAccessKey: base64.StdEncoding.EncodeToString(filler[:30]),
		SessionToken: base64.StdEncoding.EncodeToString(filler[:]), Expiration: time.Now().Add(lasts).Truncate(time.Second),
	}
}

// API returns the served operations.
func (s *Service) API() *wire.Service {
	api := toolkit.NewService("sts")
	wire.Handle(api, "GetCallerIdentity", func(_ context.Context, call *wire.Call, _ struct{}) (Identity, error) {
		return s.Caller(call.Scope, call.AccessKey)
	})
	// The accepted members only narrow or label a session's permissions, and have no effect.
	wire.Handle(api, "AssumeRole", s.assumeRole, wire.Accepting("ExternalId", "Policy", "PolicyArns", "SerialNumber",
		"SourceIdentity", "Tags", "TokenCode", "TransitiveTagKeys"))
	wire.Handle(api, "GetSessionToken", s.getSessionToken, wire.Accepting("SerialNumber", "TokenCode"))
	return api
}

type session struct {
	Credentials     Credentials
	AssumedRoleUser struct{ ARN, AssumedRoleID string }
}

func (s *Service) assumeRole(_ context.Context, call *wire.Call, in struct {
	RoleARN, RoleSessionName string
	DurationSeconds          int
},
) (out session, err error) {
	identity, err := s.Caller(call.Scope, call.AccessKey)
	if err != nil {
		return out, err
	}
	lasts := cmp.Or(time.Duration(in.DurationSeconds)*time.Second, time.Hour)
	out.Credentials, identity, err = s.AssumeFor(identity.Source, in.RoleARN, in.RoleSessionName, lasts)
	out.AssumedRoleUser.ARN, out.AssumedRoleUser.AssumedRoleID = identity.ARN, identity.UserID
	return out, err
}

func (s *Service) getSessionToken(_ context.Context, call *wire.Call, in struct{ DurationSeconds int }) (session, error) {
	identity, err := s.Caller(call.Scope, call.AccessKey)
	if err != nil {
		return session{}, err
	}
	return session{Credentials: s.issue(identity, cmp.Or(time.Duration(in.DurationSeconds)*time.Second, 12*time.Hour))}, nil
}
