"""What only the AP table's classifiers share."""
