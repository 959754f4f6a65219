package proxy

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/winnow/winnow/chat"
	winnowv1 "github.com/winnow/winnow/proto/winnow/v1"
)

const (
	// pageSize is the most turns that the API returns at once.
	pageSize = 1000
	// cachedOutlines is how many sessions' outlines are kept, at 34 bytes a turn.
	cachedOutlines = 4096
)

// A sessionID names a session. The proxy is not told the tenant, so the id of the
// first turn tells one tenant's from another's.
type sessionID struct{ user, name, firstTurn string }

// A continuation is a session's going on from a reply that the provider holds.
type continuation struct {
	user, session string
	reply         digest
}

// recorder returns the function that stores an exchange in its session. It checks
// the session now, so that a caller's mistake is found before a reply has been paid for.
func (p *Proxy) recorder(x *exchange, opts requestOptions) (func(reply []string), error) {
	var stored *winnowv1.GetSessionResponse
	err := p.guard(x.r.Context(), func(ctx context.Context) (err error) {
		stored, err = p.api.GetSession(ctx, &winnowv1.GetSessionRequest{User: opts.User, Session: opts.session, Limit: 1})
		return err
	})
	if err != nil && status.Code(err) != codes.NotFound && !isOwnFailure(err) {
		return nil, err
	}
	if err == nil && stored.GetSession().GetFormat() != opts.Format {
		return nil, invalidf("session %q is in the form %q: give this provider a session of its own", opts.session, stored.GetSession().GetFormat())
	}
	id := sessionID{user: opts.User, name: opts.session}
	if turns := stored.GetTurns(); len(turns) > 0 {
		id.firstTurn = turns[0].GetId()
	}
	return func(reply []string) {
		// Such a request has no history to tell a retry from the same words said again.
		mayRepeat := x.continues == ""
		if !mayRepeat {
			mayRepeat, _ = p.continued.ContainsOrAdd(continuation{id.user, id.name, digestOf([]byte(x.continues))}, struct{}{})
		}
		// The reply is whole, so it is stored even if the caller hangs up now.
		err := p.guard(context.WithoutCancel(x.r.Context()), func(ctx context.Context) error {
			return p.record(ctx, id, opts, reply, mayRepeat)
		})
		if err != nil {
			p.wentOn(x, "the exchange was not stored, but will be if a later request holds it", err)
		}
	}, nil
}

// record appends the part of a conversation that its session does not have yet.
// Instructions are left out wherever they stand: they steer one call, and clients rewrite them.
func (p *Proxy) record(ctx context.Context, id sessionID, opts requestOptions, reply []string, mayRepeat bool) error {
	format := chat.Format(opts.Format)
	var sent []chat.Message
	for _, text := range slices.Concat(opts.Messages, reply) {
		m, err := chat.Parse(format, []byte(text))
		if err != nil {
			return err
		}
		if opts.keep != nil {
			m = opts.keep(m)
		}
		if !m.IsZero() && !m.IsInstruction() {
			sent = append(sent, m.WithoutCacheMarks())
		}
	}
	stored, _ := p.outlines.Get(id)
	for attempt := 0; ; {
		var err error
		if stored, err = p.catchUp(ctx, id, format, stored); err != nil {
			return err
		}
		if id.firstTurn != "" {
			p.outlines.Add(id, stored)
		}
		missing, err := stored.missing(sent, mayRepeat, p.opts.Redact)
		if err != nil || len(missing) == 0 {
			return err
		}
		// Writers that have read the same turns use the same id, on any replica. So
		// one of them appends, and the others read what it wrote and think again.
		request := &winnowv1.AppendRequest{
			User: id.user, Session: id.name, Format: string(format),
			RequestId: fmt.Sprintf("proxy-%d-%s-%d", stored.length, stored.lastTurn, attempt),
		}
		for _, m := range missing {
			request.Messages = append(request.Messages, m.String())
		}
		done, err := p.api.Append(ctx, request)
		if err != nil || !done.GetRepeated() {
			return err
		}
		attempt++ // in case the session was rolled back to where that id was used
		if done.GetLength() != stored.length {
			attempt = 0
		}
	}
}

// catchUp returns a session's outline, and reads only the turns that known lacks.
// It starts over if the session no longer has known's last turn in its place.
func (p *Proxy) catchUp(ctx context.Context, id sessionID, format chat.Format, known outline) (outline, error) {
	o := known
	o.turns = slices.Clip(o.turns) // other requests share them
	for {
		page, err := p.api.GetSession(ctx, &winnowv1.GetSessionRequest{User: id.user, Session: id.name, Position: max(o.length-1, 0), Limit: pageSize})
		if status.Code(err) == codes.NotFound {
			return outline{}, nil
		} else if err != nil {
			return outline{}, err
		}
		turns := page.GetTurns()
		if o.length > 0 {
			if len(turns) == 0 || turns[0].GetId() != o.lastTurn || turns[0].GetPosition() != o.length-1 {
				o = outline{}
				continue
			}
			turns = turns[1:]
		}
		for _, turn := range turns {
			m, err := chat.Parse(format, []byte(turn.GetMessage()))
			if err != nil {
				return outline{}, err
			}
			o.skipTo(turn.GetPosition())
			o.add(turn.GetId(), m)
		}
		if length := page.GetSession().GetLength(); len(turns) == 0 || o.length >= length {
			o.skipTo(length)
			return o, nil
		}
	}
}
