package redact

import "testing"

func TestOnlyCommonWordsAreKept(t *testing.T) {
	for message, want := range map[string]string{
		"Bucket plum-logs already exists.":                        "Bucket [REDACTED] already exists.",
		"Stack with id arn:aws:x/plum does not exist":             "Stack with id [REDACTED] does not exist",
		"value=plum pass:plum 1234 (Status Code: 400)":            "[REDACTED] (Status Code: 400)",
		"not authorized to perform: sqs:GetQueueUrl on plum tree": "not authorized to perform: sqs:GetQueueUrl on [REDACTED]",
		`{"Failures":[{"Resource":"Db","FailureReason":"\u0027plum\u0027 \"plum\""}]}`: `{"Failures":[{"Resource":"Db",` +
			`"FailureReason":"\u0027[REDACTED]\u0027 \"[REDACTED]\""}]}`,
	} {
		got := Redactor{}.commonWordsOnly(message)
		if again := (Redactor{}).commonWordsOnly(got); got != want || again != got {
			t.Errorf("got %q and then %q, want %q", got, again, want)
		}
	}
}
