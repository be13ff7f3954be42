"""The methods that a model combines."""
