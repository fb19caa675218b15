package sim

import (
	"maps"
	"strings"
	"unicode/utf8"
)

// The tag calls have error codes of their own, and work while an update runs.

func badTags(format string, args ...any) *apiError {
	return fail(400, "BadRequestException", format, args...)
}

func checkTags(present, added map[string]string) *apiError {
	count := 0
	for key := range present {
		if _, again := added[key]; !again && !strings.HasPrefix(key, "aws:") {
			count++
		}
	}
	for key, value := range added {
		tooLong := utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(value) > 256
		if key == "" || tooLong || strings.HasPrefix(strings.ToLower(key), "aws:") {
			return badTags("The tag %s is invalid", key)
		}
	}
	if count+len(added) > 50 {
		return badTags("The resultant tag set must not have more than 50 user tags.")
	}
	return nil
}

func (s *Sim) tagsOf(r *request, entries int) (map[string]string, *apiError) {
	if entries < 1 || entries > 50 {
		return nil, badTags("A call takes 1 to 50 tags")
	}
	if tags := s.tagsAt(r, r.PathValue("arn")); tags != nil {
		return tags, nil
	}
	return nil, fail(404, "NotFoundException", "%s was not found", r.PathValue("arn"))
}

// tagsAt gives the tags of a cluster or profile of the caller's account, or nil if there is none.
func (s *Sim) tagsAt(r *request, arn string) map[string]string {
	path := strings.Split(arn, "/")
	if len(path) < 2 {
		return nil
	}
	switch c := s.clusters[clusterKey(r.account, path[1])]; {
	case c == nil:
	case arn == c.arn:
		return c.Tags
	case len(path) > 2 && c.profiles[path[2]] != nil && c.profiles[path[2]].ARN == arn:
		return c.profiles[path[2]].Tags
	}
	return nil
}

func (s *Sim) tagResource(r *request) (any, *apiError) {
	var in struct{ Tags map[string]string }
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	tags, err := s.tagsOf(r, len(in.Tags))
	if err == nil {
		err = checkTags(tags, in.Tags)
	}
	if err == nil {
		maps.Copy(tags, in.Tags)
	}
	return object{}, err
}

func (s *Sim) untagResource(r *request) (any, *apiError) {
	keys := r.URL.Query()["tagKeys"]
	tags, err := s.tagsOf(r, len(keys))
	for _, key := range keys {
		delete(tags, key)
	}
	return object{}, err
}
