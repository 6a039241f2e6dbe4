package dev.firn.internal.data.adopt;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Schema;
import dev.firn.testing.fuzz.Fuzzer;
import dev.firn.testing.fuzz.Mutator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Fuzzes a file that an empty table adopts. */
public final class AdoptionFuzzer {
  private final Path scratch;
  private final Schema schema;
  private final Path file;
  private Table table;

  private AdoptionFuzzer(Path scratch, Schema schema) throws IOException {
    this.scratch = scratch;
    this.schema = schema;
    file = Files.createTempDirectory(scratch, "hive").resolve("000000_0");
    table = newTable();
  }

  public static Fuzzer<byte[]> of(
      String title, Path valid, Schema schema, Mutator<byte[]> mutator, Path scratch)
      throws IOException {
    AdoptionFuzzer adoptions = new AdoptionFuzzer(scratch, schema);
    return new Fuzzer<>(title, Files.readAllBytes(valid), mutator)
        .decoder(adoptions::adopt)
        .errorsName(adoptions.file.toString());
  }

  private List<DataFile> adopt(byte[] bytes) throws IOException {
    Files.write(file, bytes);
    List<DataFile> adopted = Adoption.run(table, file.getParent().toString());
    // A table adopts a directory only once.
    table = newTable();
    return adopted;
  }

  private Table newTable() throws IOException {
    return TableAddress.of(Files.createTempDirectory(scratch, "table").toString())
        .createIfMissing(
            Layout.of(schema, PartitionSpec.UNPARTITIONED),
            new TableProperties(Map.of("format-version", "3")));
  }
}
