"""AE²-Nets and ODAE, and the parts that every method shares."""
