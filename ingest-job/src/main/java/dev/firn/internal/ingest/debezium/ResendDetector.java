package dev.firn.internal.ingest.debezium;

/**
 * Recognises the events that Debezium sends to a partition again after its restart, by the newest
 * event that the partition has had. Where that is in doubt, an event counts as new.
 *
 * <p>Many events may share a place in the log, as the rows of one COPY do, and so these are
 * counted.
 *
 * @param major with {@code minor} and {@code transaction}, the newest event's {@link
 *     SourcePosition}
 * @param timeMillis the latest of all the events' times
 * @param count how many events have had this place
 * @param repeated how many of them have come again, or -1 unless Debezium is repeating itself
 * @param first a checksum of the first of them, and {@code last} of the last
 * @param run as in {@link Fingerprint}
 */
record ResendDetector(
    long major,
    long minor,
    long transaction,
    long timeMillis,
    long count,
    long repeated,
    long first,
    long last,
    long run) {
  static final ResendDetector NOTHING = new ResendDetector(-1, 0, 0, 0, 0, -1, 0, 0, 0);

  /** Transactions that commit together may take their times in another order. */
  private static final long CLOCK_SLACK_MILLIS = 1_000;

  /** Whether the event that made this one had been sent before. */
  boolean isRepeat() {
    return repeated >= 0;
  }

  /** How far the log has been read. */
  long point() {
    return Math.max(major, minor);
  }

  /** Whether the database has started on another log, as after a restore or a failover. */
  boolean isLeftBy(SourcePosition source) {
    return source.isOrdered() && compare(source) < 0 && isOlderThan(source);
  }

  /** Whether an event is clearly later than all so far. */
  boolean isOlderThan(SourcePosition source) {
    return source.timeMillis() > timeMillis + CLOCK_SLACK_MILLIS;
  }

  /** Whether an event that was sent earlier is from a log that the database has left since. */
  boolean isOnNewerLogThan(SourcePosition earlier) {
    return earlier.point() > point() && earlier.timeMillis() < timeMillis;
  }

  /** Whether a snapshot is older than a change that has come already, and so is sent again. */
  boolean hasPassed(SourcePosition snapshot) {
    return snapshot.isOrdered()
        && snapshot.point() <= point()
        && snapshot.timeMillis() < timeMillis;
  }

  ResendDetector after(SourcePosition source, Fingerprint fingerprint) {
    long time = Math.max(timeMillis, source.timeMillis());
    if (!source.isOrdered()) {
      return source.isOracle() ? new ResendDetector(-1, 0, 0, time, 0, -1, 0, 0, 0) : NOTHING;
    }
    int order = compare(source);
    if (order > 0 || isLeftBy(source)) {
      return new ResendDetector(
          order > 0 ? majorOf(source) : source.major(),
          source.minor(),
          source.transaction(),
          time,
          1,
          -1,
          fingerprint.checksum(),
          fingerprint.checksum(),
          fingerprint.run());
    }
    long done =
        order < 0
            ? -1
            : repeated >= 0 && repeated < count ? repeated : startsAgain(fingerprint) ? 0 : count;
    return done < count
        ? new ResendDetector(
            major, minor, transaction, time, count, done + 1, first, last, fingerprint.run())
        : new ResendDetector(
            major,
            minor,
            transaction,
            time,
            count + 1,
            -1,
            first,
            fingerprint.checksum(),
            fingerprint.run());
  }

  /**
   * Equal rows may follow each other at one place, so it takes more than the first row's values.
   */
  private boolean startsAgain(Fingerprint fingerprint) {
    return fingerprint.checksum() == first
        && (fingerprint.isNumbered()
            || (fingerprint.run() != run
                && run != 0
                && fingerprint.run() != 0
                && (count == 1 || last != first)));
  }

  private int compare(SourcePosition source) {
    return majorOf(source) != major
        ? Long.compare(majorOf(source), major)
        : Long.compare(source.minor(), minor);
  }

  /**
   * After a restart, PostgreSQL's connector may name another commit as the one before a
   * transaction.
   */
  private long majorOf(SourcePosition source) {
    return transaction != 0 && source.transaction() == transaction ? major : source.major();
  }
}
