package dev.firn.internal.table.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.storage.ForwardingStorage;
import dev.firn.internal.table.storage.Storage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StaleListingTest {
  @TempDir Path path;

  @Test
  void aVersionThatIsDeletedAndRecreatedAfterItWasListedIsNotTheCurrentOne() throws IOException {
    TableAddress.of(path.toString())
        .createIfMissing(
            Layout.of(
                Schema.of(Field.required(1, "id", PrimitiveType.LONG)),
                PartitionSpec.UNPARTITIONED),
            TableProperties.NONE);
    Path metadata = path.resolve("metadata");
    Files.delete(metadata.resolve(VersionFiles.HINT));
    Path fourth = metadata.resolve("v4.metadata.json");
    Storage stalling =
        new ForwardingStorage(new LocalStorage()) {
          @Override
          public List<String> list(String directory) throws IOException {
            List<String> listed = super.list(directory);
            // Versions 1 to 3 are deleted meanwhile, and a late request brings back the first.
            if (!Files.exists(fourth)) {
              Files.copy(metadata.resolve("v1.metadata.json"), fourth);
            }
            return listed;
          }
        };

    assertThat(new VersionFiles(stalling, metadata.toString()).current())
        .map(VersionFiles.Version::number)
        .contains(4L);
  }
}
