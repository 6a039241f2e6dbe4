package dev.firn.internal.cli;

import static dev.firn.internal.cli.Run.firn;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.ApacheIceberg;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IngestCommandTest {
  @TempDir Path directory;

  @Test
  void aBadLineIsOneMessageUntilThereIsAQuarantine() throws IOException {
    Path file = Files.writeString(directory.resolve("dump.jsonl"), "{\"id\": 1}\n\n{\"id\": 2\n");
    Path table = directory.resolve("t");

    assertThat(firn("ingest", "--table", table, "--file", file).failure())
        .startsWith("firn: Cannot ingest line 3 of file://" + file + ": It is not valid JSON")
        .hasLineCount(1);

    assertThat(
            firn(
                    "ingest",
                    "--table",
                    table,
                    "--file",
                    file,
                    "--quarantine",
                    directory.resolve("bad"))
                .lines())
        .containsExactly("3 read: 1 written, 1 quarantined, 1 tombstones");
    assertThat(ApacheIceberg.ids(table)).containsExactly(1L);
  }

  @Test
  void mistakesInFlagsAreNamed() {
    Path table = directory.resolve("t");
    assertThat(firn("ingest", "--file", "x").exitCode()).isEqualTo(2);
    assertThat(firn("ingest", "--table", table, "--file", directory).failure())
        .contains("is not a regular file");
    assertThat(firn("ingest", "--table", table, "--topic", "t").failure())
        .contains("--bootstrap-servers");
    assertThat(firn("ingest", "--table", table, "--topic", "t", "--time-unit", "days").failure())
        .contains("--time-unit");
    assertThat(
            firn(
                    "ingest",
                    "--table",
                    table,
                    "--kafka-property",
                    "sasl.jaas.config=x",
                    "password=hunter2")
                .failure())
        .contains("password=***");
    assertThat(table).doesNotExist();
  }
}
