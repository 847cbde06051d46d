"""Files in and out: a table is read as batches of records, and copied with some cells replaced."""
