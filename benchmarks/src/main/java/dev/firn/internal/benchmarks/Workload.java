package dev.firn.internal.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.function.Function;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Table;

/**
 * What a sink is given, and the table that it writes to.
 *
 * @param resultRows how many the table must have in the end
 */
record Workload(
    String name, int rows, long resultRows, Function<Path, Table> createTable, Pipeline pipeline) {
  /** Adds to a job what writes the rows into the table at a location. */
  interface Pipeline {
    void build(Writer writer, StreamExecutionEnvironment env, String table) throws IOException;
  }

  Workload(String name, RowData[] rows, long resultRows, Function<Path, Table> createTable) {
    this(
        name,
        rows.length,
        resultRows,
        createTable,
        (writer, env, table) -> writer.attach(Replay.stream(env, rows), table));
  }

  static Workload appends() {
    RowData[] rows = Events.generate(Integer.getInteger("rows", 6_000_000));
    return new Workload(
        "sink",
        rows,
        rows.length,
        directory -> Events.createTable(directory, spec -> spec.hour("event_time")));
  }

  /** Half of the events insert a new id. The others update one, or in one case of ten delete it. */
  static Workload upserts() {
    RowData[] rows = Events.generate(Integer.getInteger("rows", 4_000_000));
    SplittableRandom random = new SplittableRandom(42);
    BitSet live = new BitSet();
    int ids = 0;
    for (RowData row : rows) {
      int draw = ids == 0 ? 0 : random.nextInt(20);
      int id = draw < 10 ? ids++ : random.nextInt(ids);
      ((BinaryRowData) row).setLong(0, id);
      row.setRowKind(
          draw < 10 ? RowKind.INSERT : draw < 19 ? RowKind.UPDATE_AFTER : RowKind.DELETE);
      live.set(id, row.getRowKind() != RowKind.DELETE);
    }
    return new Workload("upsert", rows, live.cardinality(), Workload::keyedTable);
  }

  /** Apache Iceberg's sink needs the partition's columns in the key. */
  private static Table keyedTable(Path directory) {
    Table table = Events.createTable(directory, spec -> spec.bucket("id", 4));
    table
        .updateSchema()
        .allowIncompatibleChanges()
        .requireColumn("id")
        .setIdentifierFields("id")
        .commit();
    table.updateProperties().set("write.upsert.enabled", "true").commit();
    return table;
  }
}
