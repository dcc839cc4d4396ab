"""Files whose rows have named fields."""
