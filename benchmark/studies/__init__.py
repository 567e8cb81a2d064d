"""What a user asks for: the suites, their datasets, and their cells."""
