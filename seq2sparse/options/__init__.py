"""What was asked for. Each option is declared once, as a field of one of the groups here."""
