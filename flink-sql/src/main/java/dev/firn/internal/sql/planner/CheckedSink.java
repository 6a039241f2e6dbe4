package dev.firn.internal.sql.planner;

import org.apache.flink.table.connector.sink.DynamicTableSink;

/** A sink whose values must fit its columns. The session's other sinks are left as they are. */
public interface CheckedSink extends DynamicTableSink {}
