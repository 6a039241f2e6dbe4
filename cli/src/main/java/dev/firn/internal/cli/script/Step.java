package dev.firn.internal.cli.script;

import java.util.List;

/**
 * What runs as a whole: one statement, or all from BEGIN STATEMENT SET to its END.
 *
 * @param sessionTables the CREATE TABLE AS statements whose table goes with the session
 * @param fingerprint of the statements alone
 * @param queryFingerprint of the statements, and the session's tables and views that they use
 */
public record Step(
    List<Statement> statements,
    Kind kind,
    List<Statement> sessionTables,
    String fingerprint,
    String queryFingerprint) {

  /** What a step leaves behind, which decides whether a resumed script runs it again. */
  public enum Kind {
    /** Only prints. */
    READ,
    /** Changes the session, as SET, USE and CREATE CATALOG do. */
    SETTING,
    /** Defines a table, view, function or database that goes with the session. */
    DECLARATION,
    /** Writes rows. */
    WRITE,
    /** Makes any other lasting change. */
    CHANGE
  }

  public boolean isLasting() {
    return kind == Kind.WRITE || kind == Kind.CHANGE;
  }

  /** Whether it has a CREATE or REPLACE TABLE AS. */
  public boolean createsTable() {
    return statements.stream().anyMatch(statement -> statement.tableFromQuery().isPresent());
  }

  /** Whether it writes nothing but the rows that are in its text. */
  public boolean writesOnlyLiterals() {
    return statements.stream()
        .flatMap(statement -> statement.tokens().stream().skip(1))
        .noneMatch(token -> token.is("FROM", "TABLE", "PLAN"));
  }
}
