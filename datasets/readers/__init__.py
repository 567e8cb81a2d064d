"""From files to views and labels."""
