package dev.firn.internal.sql.planner;

import org.apache.flink.table.connector.source.DynamicTableSource;

/** A source whose present must not pass for its past. The session's others are left as they are. */
public interface CheckedSource extends DynamicTableSource {}
