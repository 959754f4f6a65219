package memory

import (
	"testing"
	"time"
)

func TestPeriodOf(t *testing.T) {
	now := time.Date(2024, time.March, 20, 15, 0, 0, 0, time.UTC) // a Wednesday
	for question, want := range map[string]string{
		"what did I do last March?":           "2023-03-01 2023-03-31",
		"what did I do in March?":             "2024-03-01 2024-03-31",
		"the trip in June":                    "2023-06-01 2023-06-30",
		"in July, 2022":                       "2022-07-01 2022-07-31",
		"in October last year":                "2023-10-01 2023-10-31",
		"on 8 May 2023":                       "2023-05-08 2023-05-08",
		"on May 8th, 2023":                    "2023-05-08 2023-05-08",
		"on the 3rd of Feb":                   "2024-02-03 2024-02-03",
		"on Dec. 25":                          "2023-12-25 2023-12-25",
		"on 2023-11-05":                       "2023-11-05 2023-11-05",
		"between Jan 3 and February 9":        "2024-01-03 2024-02-09",
		"two weeks ago":                       "2024-03-03 2024-03-10",
		"3 days ago":                          "2024-03-17 2024-03-17",
		"a couple of days ago":                "2024-03-17 2024-03-18",
		"in the past two months":              "2024-01-20 2024-03-20",
		"over the last week":                  "2024-03-13 2024-03-20",
		"what did we decide last week":        "2024-03-11 2024-03-17",
		"Last Month":                          "2024-02-01 2024-02-29",
		"this year":                           "2024-01-01 2024-03-20",
		"last weekend":                        "2024-03-16 2024-03-17",
		"this weekend":                        "2024-03-23 2024-03-24",
		"plans for the weekend":               "",
		"last Wednesday":                      "2024-03-13 2024-03-13",
		"on Monday":                           "2024-03-18 2024-03-18",
		"yesterday":                           "2024-03-19 2024-03-19",
		"last summer":                         "2023-06-01 2023-08-31",
		"in 2021":                             "2021-01-01 2021-12-31",
		"since January":                       "2024-01-01 2024-03-20",
		"may I march to port 2021 for a year": "",
		"how many weeks ago was it":           "",
	} {
		got := ""
		if p, ok := periodOf(question, now); ok {
			got = p.start.Format(time.DateOnly) + " " + p.end.Add(-time.Second).Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", question, got, want)
		}
	}
}
