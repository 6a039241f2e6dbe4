package dev.firn.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.table.FirnTable;
import java.nio.file.Path;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TablePropertyTest {
  @TempDir Path path;

  @Test
  void aSecretIsNeitherStoredNorRepeated() {
    assertRefused(sink().tableProperty("s3.secret-access-key", "hunter2"));
    assertRefused(sink().tableProperty("write.data.path", "s3://me:hunter2@bucket/data"));
    assertRefused(sink().option("snapshot-property.token", "hunter2"));
    assertThat(path).isEmptyDirectory();

    sink().build();
    assertRefused(sink().tableProperty("s3.secret-access-key", "hunter2"));
  }

  private FirnSink.Builder<Row> sink() {
    return FirnSink.forRow(FirnTable.at(path.toString())).schema(Pipeline.TYPE);
  }

  private static void assertRefused(FirnSink.Builder<Row> sink) {
    assertThatThrownBy(sink::build)
        .hasMessageContaining("looks like a secret")
        .hasMessageNotContaining("hunter2");
  }
}
