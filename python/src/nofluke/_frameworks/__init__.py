"""What the adapters of the three frameworks share."""
