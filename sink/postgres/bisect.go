package postgres

import "context"

// bisect tries items 0 to n-1 in as few parts as it can, each under a savepoint, and calls refuse for each item that
// the server will not take. A part that is refused is halved until the item to blame is alone, and parts grow again as
// they succeed. So k bad items cost about 2k log(n/k) statements.
func (c *connection) bisect(
	ctx context.Context, n int, try func(from, to int) error, refuse func(item int, reason *serverError),
) error {
	if err := c.exec(ctx, "SAVEPOINT part"); err != nil {
		return err
	}

	size := n
	// badBefore is the end of the last part that was refused. While it is ahead, a bad item lies before it.
	badBefore := 0
	for from := 0; from < n; {
		if from < badBefore {
			size = max((badBefore-from)/2, 1)
		}
		to := min(from+size, n)
		err := try(from, to)
		if err == nil && to == n {
			break
		}

		reason := refusal(err)
		next := "ROLLBACK TO part"
		switch {
		case err == nil:
			next = "RELEASE part; SAVEPOINT part"
			from = to
			size *= 2
		case reason == nil:
			return err
		case to-from == 1:
			refuse(from, reason)
			from = to
			size = 1
			badBefore = 0
		default:
			badBefore = to
		}
		if err := c.exec(ctx, next); err != nil {
			return err
		}
	}
	return c.exec(ctx, "RELEASE part")
}
