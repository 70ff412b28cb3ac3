//! Market data sources and failover.
