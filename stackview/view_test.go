package stackview

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// events reads "STATUS" as an event of the stack and "C:STATUS" as one of the resource C. They are a second apart, from second 1.
func events(script string) (newestFirst []Event) {
	for i, word := range strings.Fields(strings.ReplaceAll(script, "...", "_IN_PROGRESS")) {
		e := Event{At: time.Unix(int64(i+1), 0), OfStack: true, Status: word}
		if id, status, ok := strings.Cut(word, ":"); ok {
			e.OfStack, e.LogicalID, e.Status = false, id, status
		}
		newestFirst = slices.Insert(newestFirst, 0, e)
	}
	return newestFirst
}

func TestEventsAreReadAsADeployment(t *testing.T) {
	for script, want := range map[string]string{
		"REVIEW... CREATE... C:CREATE...":                                                  "began 2, CREATE open",
		"CREATE... C:CREATE... C:CREATE_COMPLETE CREATE_COMPLETE":                          "began 1",
		"CREATE... C:CREATE... C:CREATE_COMPLETE CREATE_COMPLETE UPDATE...":                "began 5",
		"UPDATE... C:UPDATE... C:UPDATE_COMPLETE C:UPDATE...":                              "began 1, UPDATE ended",
		"UPDATE... C:UPDATE... C:UPDATE_FAILED UPDATE_ROLLBACK... C:UPDATE...":             "began 1, undo 4, UPDATE open",
		"UPDATE... C:UPDATE... UPDATE_ROLLBACK... C:UPDATE_FAILED":                         "began 1, undo 3",
		"UPDATE... C:UPDATE... UPDATE_ROLLBACK... C:UPDATE_FAILED C:UPDATE...":             "began 1, undo 3, UPDATE open",
		"UPDATE... C:UPDATE... C:UPDATE_FAILED UPDATE_FAILED UPDATE... C:UPDATE...":        "began 1, left in place, UPDATE open",
		"UPDATE... UPDATE_COMPLETE_CLEANUP... UPDATE...":                                   "began 1, left in place",
		"UPDATE... UPDATE_ROLLBACK... UPDATE_ROLLBACK_FAILED UPDATE_ROLLBACK...":           "began 1, undo 2",
		"UPDATE... UPDATE_COMPLETE_CLEANUP... C:DELETE... C:DELETE_FAILED C:DELETE...":     "began 1, DELETE open",
		"UPDATE... UPDATE_ROLLBACK... UPDATE_ROLLBACK_COMPLETE UPDATE... D:UPDATE...":      "began 4",
		"DELETE... C:DELETE... C:DELETE_FAILED DELETE_FAILED DELETE... C:DELETE_COMPLETE ": "began 5, DELETE ended",
	} {
		v := Of(events(script))
		got := fmt.Sprint("began ", v.Began.Unix())
		if !v.UndoBegan.IsZero() {
			got += fmt.Sprint(", undo ", v.UndoBegan.Unix())
		}
		if v.LeftInPlace {
			got += ", left in place"
		}
		if r, ok := v.Current("C"); ok {
			got += ", " + r.Verb + map[bool]string{true: " open", false: " ended"}[r.Open()]
		}
		if got != want {
			t.Errorf("%s: %s, want %s", script, got, want)
		}
	}
}

func TestOnlyALaterEndOrStatusEndsARequest(t *testing.T) {
	for script, want := range map[string]string{
		"":                                  "{ false} false",
		"C:UPDATE... D:UPDATE_FAILED":       "{ false} false",
		"UPDATE...":                         "{UPDATE_IN_PROGRESS false} false",
		"UPDATE_FAILED UPDATE...":           "{UPDATE_IN_PROGRESS false} true",
		"C:UPDATE_FAILED C:UPDATE_COMPLETE": "{ false} true",
		"C:UPDATE_COMPLETE UPDATE_COMPLETE": "{UPDATE_COMPLETE true} true",
	} {
		if end, ended := EndingOf("C", events(script)); fmt.Sprint(end, ended) != want {
			t.Errorf("%q: %v %v, want %s", script, end, ended, want)
		}
	}
}
