"""What tables need besides a reader: a first look at their fields, their memory, and where to cut them."""
