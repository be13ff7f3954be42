"""What a clinical journal asks of a prediction model, beyond its scores."""
