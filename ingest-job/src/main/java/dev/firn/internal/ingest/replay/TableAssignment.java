package dev.firn.internal.ingest.replay;

import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Gives a table to the bad records that named none, by changing their rows in the quarantine. They
 * are then replayed like any others, so that each has one table however often a replay starts. The
 * rows of records that need no table are deleted.
 *
 * @param template the {@code target_table} of those rows
 */
public record TableAssignment(Table quarantine, String template, Finder finder) {
  private static final long PART_BYTES = 16 << 20;

  /** Finds or creates the tables of those messages that can have one. */
  public interface Finder {
    Map<Message, TableAddress> tablesOf(List<Message> messages, Consumer<Message> onPassedOver)
        throws IOException;
  }

  /** Returns how many records need no table. */
  public long run(Predicate<String> isOwnTopic) throws IOException {
    Map<UUID, TableAddress> found = new HashMap<>();
    Map<Message, UUID> passedOver = new LinkedHashMap<>();
    TableMetadata version = quarantine.refresh();
    try (BadRows rows =
        BadRows.of(quarantine.storage(), version, version.history().current(), template)) {
      Map<Message, UUID> part = new LinkedHashMap<>();
      long bytes = 0;
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        Message message = row.message();
        if (isOwnTopic.test(message.log().topic())) {
          part.put(message, row.recordId());
          bytes += message.heapBytes();
        }
        if (bytes >= PART_BYTES) {
          passedOver.putAll(find(part, found));
          bytes = 0;
        }
      }
      passedOver.putAll(find(part, found));
    }
    // A later part may have created the table that a delete is for.
    Set<UUID> needless = Set.copyOf(find(passedOver, found).values());
    if (!found.isEmpty() || !needless.isEmpty()) {
      CommitLoop.commit(quarantine, attempt -> rewrite(attempt, found, needless));
    }
    return needless.size();
  }

  /** Empties the part, and returns those of its messages that need no table. */
  private Map<Message, UUID> find(Map<Message, UUID> part, Map<UUID, TableAddress> found)
      throws IOException {
    Map<Message, UUID> passedOver = new LinkedHashMap<>();
    if (!part.isEmpty()) {
      finder
          .tablesOf(
              List.copyOf(part.keySet()), message -> passedOver.put(message, part.get(message)))
          .forEach((message, table) -> found.put(part.get(message), table));
      part.clear();
    }
    return passedOver;
  }

  private void rewrite(Attempt attempt, Map<UUID, TableAddress> tables, Set<UUID> needless)
      throws IOException {
    RowRemoval removal = new RowRemoval(attempt);
    try (BadRows rows = removal.rowsFor(template);
        BadRowWriter writer = new BadRowWriter(attempt)) {
      for (BadRow row = rows.next(); row != null; row = rows.next()) {
        TableAddress table = tables.get(row.recordId());
        if (table != null) {
          removal.deleteLast(rows);
          writer.write(row.goingTo(table));
        } else if (needless.contains(row.recordId())) {
          removal.deleteLast(rows);
        }
      }
      removal.finish(writer.finish(), Map.of());
    }
  }
}
