"""Putting batches, and another lab's data, on one scale."""
