"""Documents that are zipped XML."""
