package dev.firn.internal.ingest.ledger;

import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import dev.firn.internal.ingest.message.Refusal;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where a feed can go on.
 *
 * @param losses why the reading of a log cannot go on where the table has it
 * @param deleted the logs of the feed that the table has and that no longer exist
 * @param pattern of the topics that the feed follows, new ones too
 */
public record ResumePoint(
    Map<Log, Position> starts,
    Map<Log, String> losses,
    Set<Log> deleted,
    @Nullable String pattern) {
  /** For a replay, which has no logs to go on with. */
  public static final Finder NO_FEED = (recorded, followed) -> new ResumePoint(Map.of(), Map.of());

  private static final int MAX_NAMED = 3;

  public ResumePoint(Map<Log, Position> starts, Map<Log, String> losses) {
    this(starts, losses, Set.of(), null);
  }

  /**
   * Works out a resumption from the table's positions, and the topic pattern that its job followed.
   */
  public interface Finder {
    ResumePoint from(Map<Log, Position> recorded, @Nullable String followed) throws IOException;
  }

  /**
   * The refusal of a running job. It names no snapshot to accept, since a commit may be under way.
   */
  public static Refusal refusal(Collection<String> losses) {
    return new Refusal(
        "Refusing to resume from the table's offsets: "
            + describe(losses)
            + ". Submit the job again to see the recovery flags");
  }

  static String describe(Collection<String> losses) {
    List<String> all = losses.stream().distinct().sorted().toList();
    return all.size() <= MAX_NAMED
        ? String.join("; ", all)
        : String.join("; ", all.subList(0, MAX_NAMED))
            + "; and likewise for "
            + (all.size() - MAX_NAMED)
            + " more";
  }
}
