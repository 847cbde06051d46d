"""What was found, for people: on the terminal, as a web page and in notebooks."""
