"""What scans return, on tables written byte by byte: right, sloppy or damaged."""
