package dev.firn.internal.table.progress;

import dev.firn.FirnException;

/**
 * One sink's writing to one branch.
 *
 * @param name is made at a start without state, kept through every restore, and has no dot
 */
public record SinkId(String name, String branch) {
  /** In a snapshot's summary, the name of the sink that committed it. */
  public static final String SUMMARY_KEY = "firn.sink-id";

  static SinkId parse(String text) {
    int dot = text.indexOf('.');
    if (dot < 0) {
      throw new FirnException(
          "A firn.* table property names the sink '" + text + "' without a branch");
    }
    return new SinkId(text.substring(0, dot), text.substring(dot + 1));
  }

  @Override
  public String toString() {
    return name + "." + branch;
  }
}
