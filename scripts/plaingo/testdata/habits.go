package habits

type pair struct{ low, high int }

func plain(n int, find func() (int, error)) (p pair, err error) {
	if found, _ := find(); found > 0 {
		p.low, p.high = 0, found
	}
	if n, err = find(); err != nil {
		p.low, p.high = p.high, p.low
	}
	_ = []struct{ in, want int }{{1, 2}}
	return pair{low: n}, err
}

func short(n int, err error) pair {
	if n = 2 * n; err != nil { // want "hides a statement"
		n++
	}
	switch n++; { // want "hides a statement"
	}
	low, high := n-1, n+1  // want "assigns several things"
	return pair{low, high} // want "name the fields"
}
