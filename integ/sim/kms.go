package sim

import (
	"cmp"
	"strings"
	"time"
)

// A key or alias that is merely named exists, and is old.

type kmsState struct {
	kmsKeys map[string]Key    // by id
	aliases map[string]string // alias/name to key id; empty once deleted
	longAgo time.Time
}

// Key is a KMS key.
type Key struct {
	ID, ARN string
	State   string // Enabled or PendingDeletion; empty if there is no such key
	Created time.Time
}

// AddKey makes a key that is so old.
func (s *Sim) AddKey(id string, age time.Duration) {
	defer s.lock()()
	s.kmsKeys[id] = Key{id, s.ARN("kms", "key/"+id), "Enabled", s.now.Add(-age)}
}

// ScheduleKeyDeletion puts a key in PendingDeletion, in which it is unusable.
func (s *Sim) ScheduleKeyDeletion(name string) {
	defer s.lock()()
	key := s.findKey(name)
	key.State = "PendingDeletion"
	s.kmsKeys[key.ID] = key
}

// RemoveKey makes a key unknown.
func (s *Sim) RemoveKey(name string) {
	defer s.lock()()
	s.kmsKeys[s.findKey(name).ID] = Key{}
}

// SetAlias points alias/name at a key, or deletes it if key is empty.
func (s *Sim) SetAlias(alias, key string) {
	defer s.lock()()
	s.aliases[alias] = s.findKey(key).ID
}

// Key finds a key by its id, an alias, or the ARN of either.
func (s *Sim) Key(name string) Key {
	defer s.lock()()
	return s.findKey(name)
}

func (s *Sim) findKey(name string) Key {
	arn := s.ARN("kms", "")
	if parts := strings.SplitN(name, ":", 6); len(parts) == 6 {
		arn, name = strings.TrimSuffix(name, parts[5]), parts[5]
	}
	id := strings.TrimPrefix(name, "key/")
	if alias, isAlias := strings.CutPrefix(name, "alias/"); isAlias {
		var known bool
		if id, known = s.aliases[name]; !known {
			id = "behind-" + alias
		}
	}
	if key, known := s.kmsKeys[id]; id == "" || known && s.foreign(arn) == "" {
		return key
	}
	return Key{id, arn + "key/" + id, "Enabled", s.longAgo}
}

func (s *Sim) describeKey(r *request) (any, *apiError) {
	var in struct {
		KeyID string `json:"KeyId"`
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	key := s.findKey(in.KeyID)
	switch {
	case key.State == "":
		return nil, fail(400, "NotFoundException", "Key '%s' does not exist", in.KeyID)
	case s.foreign(key.ARN) != r.account: // the key's own policy would have to allow it
		return nil, denied(r.role, "kms:DescribeKey", key.ARN)
	}
	return object{"KeyMetadata": object{
		"KeyId": key.ID, "Arn": key.ARN, "KeyState": key.State, "Enabled": key.State == "Enabled", "CreationDate": epoch(key.Created),
	}}, s.authorize(r, "kms:DescribeKey", key.ARN, nil)
}

// checkKeys is what EKS asks of a key and of its caller. No grant can be made on a key
// that is pending deletion (the KMS developer guide, "Key states of AWS KMS keys").
func (s *Sim) checkKeys(r *request, entries []Encryption) (err *apiError) {
	for _, e := range entries {
		key := s.findKey(e.Provider.Key)
		if key.State != "Enabled" {
			return invalid("The key %s is missing or cannot be used", e.Provider.Key)
		}
		err = cmp.Or(err, s.authorize(r, "kms:DescribeKey", key.ARN, nil), s.authorize(r, "kms:CreateGrant", key.ARN, nil))
	}
	return err
}

// resolveAliases gives the entries as EKS will report them.
func (s *Sim) resolveAliases(entries []Encryption) (reported []Encryption) {
	for _, e := range entries {
		if strings.Contains(e.Provider.Key, "alias/") && s.switched("ResolveAliases", s.ResolveAliases) {
			e.Provider.Key = s.findKey(e.Provider.Key).ARN
		}
		reported = append(reported, e)
	}
	return reported
}
