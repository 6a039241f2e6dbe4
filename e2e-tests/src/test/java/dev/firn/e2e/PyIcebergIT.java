package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.internal.json.Json;
import dev.firn.testing.SharedCluster;
import dev.firn.testing.SharedData;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@Tag("e2e")
@ExtendWith(SharedCluster.class)
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class PyIcebergIT {
  @Test
  void readsTheFlightsAndPlansOnlyOneDaysFiles(@TempDir Path path) throws Exception {
    FlightsPipeline.run(path);

    JsonNode found =
        Json.parse(
            Programs.run(
                    path,
                    Map.of(),
                    Programs.tool("python"),
                    SharedData.projectRoot().resolve("e2e-tests/src/test/python/flights.py"),
                    path)
                .successfulOutput());

    FlightsPipeline.FIGURES.forEach(
        (name, expected) -> assertThat(found.get(name).longValue()).as(name).isEqualTo(expected));
    assertThat(Json.list(found, "one_day_files", JsonNode::asText))
        .isNotEmpty()
        .isEqualTo(FlightsPipeline.filesOfOneDay(path));
  }
}
