package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedData;
import java.io.File;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The one bundle on each version of Flink that it is for. */
@Tag("e2e")
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class FlinkVersionsIT {
  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"2.1.1", "2.2.1", "2.3.0"})
  void writesRestoresAndReads(String version) throws Exception {
    Path tests = SharedData.projectRoot().resolve("e2e-tests/src/test");
    String flink =
        Programs.classPathOf(tests.resolve("flink/pom.xml"), "-Dflink.version=" + version);

    String printed =
        Programs.run(
                directory,
                Map.of(),
                Programs.java(),
                Programs.SHORT_LIVED,
                Programs.CHEAP_COLLECTOR,
                "-cp",
                Programs.classPathOfBundle("flink-sql") + File.pathSeparator + flink,
                tests.resolve("java/dev/firn/e2e/RestoreSmoke.java"),
                directory)
            .successfulOutput();

    assertThat(printed).contains("Flink " + version + " read +I[4, 10]");
    assertThat(ApacheIceberg.ids(directory.resolve("copy")))
        .containsExactlyInAnyOrder(1L, 2L, 3L, 4L);
  }
}
