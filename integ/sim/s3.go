package sim

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// This file has S3's buckets without versioning, addressed by path. An upload comes in one part.

// AddBucket makes a bucket.
func (s *Sim) AddBucket(name string) {
	defer s.lock()()
	s.buckets[name] = map[string][]byte{}
}

// Object is the content of an object, or nil.
func (s *Sim) Object(bucket, key string) []byte {
	defer s.lock()()
	return s.buckets[bucket][key]
}

func (s *Sim) routeS3(mux *http.ServeMux) {
	route := func(pattern, action string, op func(r *request, objects map[string][]byte) xml) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, raw *http.Request) {
			r := s.read(raw)
			r.plainXML = true
			w.Header().Set("X-Amz-Bucket-Region", s.Region)
			s.serve(w, r, action, func(r *request) (any, *apiError) {
				objects, owner := s.buckets[r.PathValue("bucket")], r.Header.Get("X-Amz-Expected-Bucket-Owner")
				switch {
				case objects == nil:
					return nil, fail(404, "NoSuchBucket", "The specified bucket does not exist")
				case owner != "" && owner != Account:
					return nil, fail(403, "AccessDenied", "Access Denied")
				case r.URL.Query().Has("uploadId"):
					return nil, fail(501, "NotImplemented", "the simulator lacks this action")
				}
				if err := s.authorize(r, action, "arn:"+s.Partition+":s3:::"+r.URL.Path[1:], nil); err != nil {
					return nil, err
				}
				return op(r, objects), nil
			})
		})
	}
	route("GET /{bucket}", "s3:ListBucket", listVersions) // HeadBucket too
	route("PUT /{bucket}/{key...}", "s3:PutObject", func(r *request, objects map[string][]byte) xml {
		objects[r.PathValue("key")] = r.body
		return ""
	})
	route("DELETE /{bucket}/{key...}", "s3:DeleteObject", func(r *request, objects map[string][]byte) xml {
		delete(objects, r.PathValue("key"))
		return ""
	})
}

func listVersions(r *request, objects map[string][]byte) xml {
	var items []xml
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		if strings.HasPrefix(key, r.URL.Query().Get("prefix")) {
			items = append(items, tag("Version", leaf("Key", key), leaf("VersionId", "null")))
		}
	}
	return tag("ListVersionsResult", append(items, leaf("IsTruncated", false))...)
}
