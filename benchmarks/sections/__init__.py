"""Each section takes a `Bench`, and gives the rows of one table, the headings first."""
