"""Which features a fitted model uses, how firmly, and how few would do."""
