//! Finds tables by name, in REST and SQL catalogs.
