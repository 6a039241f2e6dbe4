package dev.firn.internal.benchmarks;

import java.nio.file.Path;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.flink.LogicalTypeConversion;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.Table;

/** Paimon as a peer. */
final class Paimon {
  private Paimon() {}

  /** An unpartitioned append table for the events, in the Parquet settings of the others. */
  static Table createTable(Path directory) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .option("file.format", "parquet")
            .option("file.compression", "zstd")
            .option("file.compression.zstd-level", "3")
            .option("write-only", "true");
    Events.ROW_TYPE
        .getFields()
        .forEach(
            field ->
                schema.column(field.getName(), LogicalTypeConversion.toDataType(field.getType())));
    Identifier name = Identifier.create("benchmark", "events");
    try (Catalog catalog =
        CatalogFactory.createCatalog(
            CatalogContext.create(new org.apache.paimon.fs.Path(directory.toUri())))) {
      catalog.createDatabase(name.getDatabaseName(), false);
      catalog.createTable(name, schema.build(), false);
      return catalog.getTable(name);
    }
  }
}
