"""The methods by name, their recipes, and users' classes."""
