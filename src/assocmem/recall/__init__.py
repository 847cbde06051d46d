"""From damaged records to repairs: the decoders, their cascade, and the verdict."""
