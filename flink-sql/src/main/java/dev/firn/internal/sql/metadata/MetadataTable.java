package dev.firn.internal.sql.metadata;

import static org.apache.flink.table.api.DataTypes.BIGINT;
import static org.apache.flink.table.api.DataTypes.BOOLEAN;
import static org.apache.flink.table.api.DataTypes.FIELD;
import static org.apache.flink.table.api.DataTypes.INT;
import static org.apache.flink.table.api.DataTypes.MAP;
import static org.apache.flink.table.api.DataTypes.ROW;
import static org.apache.flink.table.api.DataTypes.STRING;
import static org.apache.flink.table.api.DataTypes.TIMESTAMP_LTZ;

import java.util.Locale;
import org.apache.flink.table.types.DataType;

/** The kinds of metadata table. Columns have Apache Iceberg's names where it has the same. */
public enum MetadataTable {
  SNAPSHOTS,
  HISTORY,
  FILES,
  MANIFESTS,
  PARTITIONS,
  REFS,
  CONSUMERS,
  SINKS;

  public DataType type() {
    DataType time = TIMESTAMP_LTZ(3);
    return switch (this) {
      case SNAPSHOTS ->
          ROW(
              FIELD("committed_at", time),
              FIELD("snapshot_id", BIGINT()),
              FIELD("parent_id", BIGINT()),
              FIELD("sequence_number", BIGINT()),
              FIELD("operation", STRING()),
              FIELD("manifest_list", STRING()),
              FIELD("summary", MAP(STRING(), STRING())));
      case HISTORY ->
          ROW(
              FIELD("made_current_at", time),
              FIELD("snapshot_id", BIGINT()),
              FIELD("parent_id", BIGINT()),
              FIELD("is_current_ancestor", BOOLEAN()));
      case FILES ->
          ROW(
              FIELD("content", INT()),
              FIELD("file_path", STRING()),
              FIELD("file_format", STRING()),
              FIELD("spec_id", INT()),
              FIELD("partition_name", STRING()),
              FIELD("record_count", BIGINT()),
              FIELD("file_size_in_bytes", BIGINT()),
              FIELD("sequence_number", BIGINT()),
              FIELD("referenced_data_file", STRING()));
      case MANIFESTS ->
          ROW(
              FIELD("content", INT()),
              FIELD("path", STRING()),
              FIELD("length", BIGINT()),
              FIELD("partition_spec_id", INT()),
              FIELD("added_snapshot_id", BIGINT()),
              FIELD("added_files_count", INT()),
              FIELD("existing_files_count", INT()),
              FIELD("deleted_files_count", INT()));
      case PARTITIONS ->
          ROW(
              FIELD("partition_name", STRING()),
              FIELD("spec_id", INT()),
              FIELD("record_count", BIGINT()),
              FIELD("file_count", BIGINT()),
              FIELD("total_data_file_size_in_bytes", BIGINT()),
              FIELD("delete_file_count", BIGINT()),
              FIELD("is_complete", BOOLEAN()));
      case REFS ->
          ROW(
              FIELD("name", STRING()),
              FIELD("type", STRING()),
              FIELD("snapshot_id", BIGINT()),
              FIELD("max_reference_age_in_ms", BIGINT()),
              FIELD("min_snapshots_to_keep", INT()),
              FIELD("max_snapshot_age_in_ms", BIGINT()));
      case CONSUMERS ->
          ROW(
              FIELD("consumer_id", STRING()),
              FIELD("resumes", STRING()),
              FIELD("snapshot_id", BIGINT()),
              FIELD("committed_at", time));
      case SINKS ->
          ROW(
              FIELD("sink_id", STRING()),
              FIELD("branch", STRING()),
              FIELD("checkpoint_id", BIGINT()),
              FIELD("snapshot_id", BIGINT()),
              FIELD("committed_at", time),
              FIELD("event_time_watermark", time));
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
