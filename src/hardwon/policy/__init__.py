"""What plain code decides. Pure functions."""
