package dev.firn.internal.sql.differential;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** DuckDB in memory, which says what is right. */
final class Judge implements AutoCloseable {
  private final Connection connection;

  Judge() throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    settings.setProperty("threads", "1");
    connection = DriverManager.getConnection("jdbc:duckdb:", settings);
    // It would take 0.0 and -0.0 for the same constant.
    run("PRAGMA disable_optimizer");
  }

  void run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** False if a value does not fit its column. */
  boolean change(String sql) throws SQLException {
    try {
      run(sql);
      return true;
    } catch (SQLException e) {
      if (e.getMessage().matches("(?s)(Conversion|Constraint|Out of Range) Error.*")) {
        return false;
      }
      throw e;
    }
  }

  List<String> ids(Scenario scenario, Text filter) throws SQLException {
    return query("SELECT f0 FROM " + scenario.table() + " WHERE " + filter.duck());
  }

  List<String> rows(Scenario scenario) throws SQLException {
    return query("SELECT t::VARCHAR FROM " + scenario.table() + " t");
  }

  /** Prints rows that are given as literals in the same way as its own. */
  List<String> print(Scenario scenario, List<String> literals) throws SQLException {
    List<String> printed = new ArrayList<>();
    for (String row : literals) {
      printed.addAll(query("SELECT " + row + "::" + scenario.row().duck() + "::VARCHAR"));
    }
    return printed.stream().sorted().toList();
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }

  private List<String> query(String sql) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        values.add(rows.getString(1));
      }
    }
    return values.stream().sorted().toList();
  }
}
