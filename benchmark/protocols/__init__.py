"""How a method is fitted and scored."""
