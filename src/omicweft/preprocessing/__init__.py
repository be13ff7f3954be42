"""What is done to a layer inside a fit: transforms, filters, selection and scaling."""
