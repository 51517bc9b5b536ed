"""Random schemas, specs, rows and filters, for the tests in which real engines write the tables."""
