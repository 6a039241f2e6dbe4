package dev.firn.internal.ingest.write;

/** Debezium's events, mostly from PostgreSQL, as JSON without schemas and with single quotes. */
final class Events {
  static final String UNCHANGED = "__debezium_unavailable_value";
  static final String NEW_KEY = "__debezium.newkey";
  static final String OLD_KEY = "__debezium.oldkey";

  private Events() {}

  static String run(int number) {
    return "__debezium.context.runId=" + number;
  }

  /** A transaction of its own, which is committed at the second that its LSN counts. */
  static String event(char op, long lsn, String row) {
    return event(op, lsn - 1, lsn, row);
  }

  static String event(char op, long commitBefore, long lsn, String row) {
    return envelope(
        op,
        "'connector':'postgresql','ts_ms':%d,'sequence':'[\\'%d\\',\\'%d\\']','table':'t','txId':%d,'lsn':%d"
            .formatted(1_000 * (commitBefore + 1), commitBefore, lsn, commitBefore + 1, lsn),
        row);
  }

  /** An event of MySQL in a numbered file of its log, made and sent at the second that it names. */
  static String binlog(char op, int file, long second, String row) {
    String source = "'connector':'mysql','ts_ms':%d000,'table':'t','file':'binlog.%06d','pos':%1$d";
    return sentAt(1_000 * second, envelope(op, source.formatted(second, file), row));
  }

  static String envelope(char op, String source, String row) {
    return "{'before':null,'after':%s,'source':{%s},'transaction':null,'op':'%c','ts_ms':1}"
        .formatted(row, source, op);
  }

  /** The event as the connector makes it at some time by its own clock. */
  static String sentAt(long millis, String event) {
    return event.replace("'ts_ms':1}", "'ts_ms':" + millis + "}");
  }

  static String key(long id) {
    return "{'id':" + id + "}";
  }

  static String row(long id, String notes) {
    return "{'id':%d,'notes':'%s'}".formatted(id, notes);
  }
}
