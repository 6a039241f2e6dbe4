package dev.firn.internal.sql;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

/** A SQL session on the shared cluster. */
record Sql(TableEnvironment env) {
  static Sql session(String... settings) {
    Configuration configuration =
        Configuration.fromMap(Map.of("table.local-time-zone", "UTC", "parallelism.default", "2"));
    for (int i = 0; i < settings.length; i += 2) {
      configuration.setString(settings[i], settings[i + 1]);
    }
    return new Sql(
        TableEnvironment.create(
            EnvironmentSettings.newInstance().withConfiguration(configuration).build()));
  }

  /** Declares a Firn table; {@code options} starts with a comma unless it is empty. */
  void declare(String nameAndColumns, Path path, String options) {
    env.executeSql(
        "CREATE TABLE "
            + nameAndColumns
            + " WITH ('connector' = 'firn', 'path' = '"
            + path
            + "'"
            + options
            + ")");
  }

  void run(String statement) throws Exception {
    env.executeSql(statement).await();
  }

  List<String> query(String query) {
    return CollectionUtil.iteratorToList(env.executeSql(query).collect()).stream()
        .map(Row::toString)
        .map(row -> row.substring(3, row.length() - 1))
        .sorted()
        .toList();
  }
}
