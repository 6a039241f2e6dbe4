package dev.firn.internal.sql.differential;

import java.util.Arrays;

/** A piece of SQL in both dialects. */
record Text(String flink, String duck) {
  /** Of parts that are a {@code Text}, or else the same in both. */
  static Text of(Object... parts) {
    return Arrays.stream(parts)
        .map(part -> part instanceof Text text ? text : new Text("" + part, "" + part))
        .reduce((left, right) -> new Text(left.flink + right.flink, left.duck + right.duck))
        .orElseThrow();
  }

  static Text literal(Object value) {
    return new Text(Literals.flink(value), Literals.duck(value));
  }

  static Text literal(Object value, SqlType type) {
    return new Text(Literals.flink(value, type), Literals.duck(value));
  }
}
