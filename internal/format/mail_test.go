package format

import (
	"strings"
	"testing"

	"github.com/winnow/winnow/ingest"
)

const (
	sampleMail = `From: =?iso-8859-1?q?Zo=E9?= <zoe@example.org>
To: al@example.org
Subject: =?utf-8?b?Q2Fmw6k=?=
 prices
Date: Thu, 29 Feb 2024 09:30:00 +0100
Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b

Soup 4 3
--b
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Soup <s>4</s> 3 =80<blockquote>How much?</blockquote>
--b--
--a
Content-Type: text/csv
Content-Disposition: attachment; filename*=utf-8''men%C3%BC.csv
Content-Transfer-Encoding: base64

RGlzaDtDb3N0ClBpZTs0LDUwCg==
--a
Content-Disposition: attachment; filename=id.pem

secret
--a
Content-Type: application/octet-stream; name=bad.docx

junk
--a
Content-Type: message/rfc822

Subject: Earlier
Content-Type: text/plain; format=flowed; delsp=yes

One long li 
ne.
--a--
`
	sampleMailbox = "From a@example.org Thu Feb 29 09:30:00 2024\nSubject: Hours\n\n>From May we open late.\n\nFrom June too.\n\n" +
		"From - Fri Mar  1 10:00:00 2024\nnot a header\n\n" +
		"From b@example.org Fri Mar  1 11:00:00 2024\nSubject: Re: Hours\n\nGood.\n"
)

func TestMail(t *testing.T) {
	const want = `# Café prices

From: Zoé <zoe@example.org>
To: al@example.org
Date: Thursday 2024-02-29 09:30 +0100

Soup ~~4~~ 3 €

> How much?

## Attachment: menü.csv

| Dish | Cost |
|-|-|
| Pie | 4,50 |

## Attachment: id.pem

## Attachment: bad.docx

## Attachment: message/rfc822

### Earlier

One long line.
attachment "bad.docx" was not read: it is not what its extension says`
	checkHas(t, "a.eml", sampleMail, want)
	checkHas(t, "a.EML", "\ufeff"+strings.ReplaceAll(sampleMail, "\n", "\r\n"), want)
	checkHas(t, "mac.eml", strings.ReplaceAll(sampleMail, "\n", "\r"), want)
	checkHas(t, "cut.eml", sampleMail[:strings.Index(sampleMail, "RGlz")+10], "~~4~~", "cut off")
	checkHas(t, "deep.eml", strings.Repeat("Content-Type: message/rfc822\n\n", 20), "within more than 8 other files")
	if got := extract(t, "a.eml", sampleMail).Title; got != "Café prices" {
		t.Errorf("got the title %q", got)
	}
}

func TestMailThatNamesNoCharset(t *testing.T) {
	const mail = "Subject: Caf\xe9\n\nCr\xe8me"
	checkHas(t, "a.eml", mail, "Cr\ufffdme", "--encoding")
	doc, err := Extract(t.Context(), "a.eml", []byte(mail), ingest.ExtractOptions{Encoding: "windows-1252"})
	if err != nil || doc.Text != "# Café\n\nCrème\n" || doc.Warnings != nil {
		t.Errorf("got %+v, %v", doc, err)
	}
}

func TestMailbox(t *testing.T) {
	checkChunks(t, "a.mbox", sampleMailbox, `
{message 1 1 0 0} [Hours]
# Hours

From May we open late.

From June too.
{message 3 3 0 0} [Re: Hours]
# Re: Hours

Good.`)
	checkHas(t, "a.mbox", sampleMailbox, "message 2 was not read")
	checkHas(t, "list.mbox", sampleMailbox+"\nFrom al at example.org  Mon Mar  4 10:00:00 2024\nFrom: Al\n\nAgreed.\n", "Good.\n\n# (no subject)\n\nFrom: Al\n")
}
