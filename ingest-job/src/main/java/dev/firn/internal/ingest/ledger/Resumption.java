package dev.firn.internal.ingest.ledger;

import dev.firn.internal.ingest.message.Log;
import dev.firn.internal.ingest.message.Position;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Where a feed can go on.
 *
 * @param losses why the reading of a log cannot go on where the table has it
 */
public record Resumption(Map<Log, Position> starts, Map<Log, String> losses) {
  /** Finds that out from the positions that a table has. */
  public interface Finder {
    Resumption from(Map<Log, Position> recorded) throws IOException;
  }

  public static String describe(Collection<String> losses) {
    return losses.stream().sorted().limit(3).collect(Collectors.joining("; "))
        + (losses.size() > 3 ? "; and the like for " + (losses.size() - 3) + " more" : "");
  }
}
