"""Arrays in, arrays out: feature networks, patient networks and what is measured on them."""
