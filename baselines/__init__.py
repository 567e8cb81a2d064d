"""The methods that the two papers compare against, and our controls."""
