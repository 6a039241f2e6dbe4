package dev.firn.internal.benchmarks;

import dev.firn.table.FirnTable;
import java.io.IOException;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.TableLoader;

/** A table, as each connector names it. */
record Target(FirnTable firn, TableLoader iceberg) {
  static Target at(String location) {
    return new Target(FirnTable.at(location), TableLoader.fromHadoopTable(location));
  }

  Table load() throws IOException {
    try (TableLoader loader = iceberg.clone()) {
      loader.open();
      return loader.loadTable();
    }
  }
}
