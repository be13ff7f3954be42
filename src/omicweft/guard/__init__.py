"""What a fitted model expects of new patients, and what it does when they differ."""
