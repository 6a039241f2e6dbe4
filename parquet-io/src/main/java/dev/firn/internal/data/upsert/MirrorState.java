package dev.firn.internal.data.upsert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The table properties by which a mirror orders its changes: the state of each Kafka partition, and
 * the truncations. A rollback leaves properties as they are, so each snapshot that changes these
 * has a copy in its summary. With that copy, changes that are read again get the same positions.
 */
public final class MirrorState {
  /** Starts the name of a partition's state. */
  public static final String PARTITION_PREFIX = "firn.ingest.source.";

  private static final String STATE = "firn.mirror.state";
  private static final String WAITING = "firn.mirror.waiting";

  private MirrorState() {}

  /**
   * For a snapshot that only moves a job's offsets in these topics. Empty unless the table mirrors
   * one of them, since another job may commit while a rollback has left the state outdated.
   */
  public static Map<String, String> summaryIfMirrorOf(TableMetadata table, List<String> topics)
      throws IOException {
    boolean isMirror =
        topics.stream()
            .anyMatch(
                topic ->
                    !table.properties().startingWith(PARTITION_PREFIX + topic + ".").isEmpty());
    return isMirror ? summary(stateOf(table), hasWaitingChanges(table)) : Map.of();
  }

  /** Empty unless the attempt changes the state, so that no other writer saves an outdated one. */
  static Map<String, String> summaryIfChanged(Attempt attempt, boolean leavesChangesWaiting)
      throws IOException {
    Map<String, String> state = stateOf(attempt.result());
    return state.equals(stateOf(attempt.base())) ? Map.of() : summary(state, leavesChangesWaiting);
  }

  /**
   * For the commit that accepts a rollback of main.
   *
   * @param replays whether the removed changes are read again. If they are skipped, the state stays
   *     as it is, as the offsets do
   */
  public static void acceptRollback(Attempt attempt, boolean replays) throws IOException {
    TableMetadata table = attempt.result();
    Map<String, String> current = stateOf(table);
    Map<String, String> kept = replays ? savedState(table).orElse(current) : current;
    Set<String> removed = new HashSet<>(current.keySet());
    removed.removeAll(kept.keySet());
    // A rollback does not restore columns, so the mirror must clear these again, and does if it
    // finds no truncation for them.
    removed.addAll(clearedColumns(table));
    attempt.removeProperties(removed);
    if (!current.entrySet().containsAll(kept.entrySet())) {
      attempt.add(new Update.SetProperties(kept));
    }
  }

  /** The state as of main's head. Empty if the snapshots that had it have expired. */
  private static Optional<Map<String, String>> savedState(TableMetadata table) {
    List<Snapshot> ancestors = table.history().ancestors(SnapshotRef.MAIN);
    List<Snapshot> saved =
        ancestors.stream().filter(snapshot -> snapshot.summary().containsKey(STATE)).toList();
    if (saved.isEmpty()) {
      boolean reachesFirst = ancestors.stream().anyMatch(first -> first.sequenceNumber() == 1);
      return reachesFirst ? Optional.of(Map.of()) : Optional.empty();
    }
    if (saved.get(0).summary().containsKey(WAITING) && !hasWaitingChanges(table)) {
      throw waitingChangesAreLost(table, saved);
    }
    return Optional.of(decode(saved.get(0)));
  }

  private static FirnException waitingChangesAreLost(TableMetadata table, List<Snapshot> saved) {
    return new FirnException(
        "Refusing to read the removed records of "
            + table.location()
            + " again: at snapshot "
            + saved.get(0).snapshotId()
            + ", half of a primary key change had been read and was waiting for the other half,"
            + " so it would be lost. "
            + saved.stream()
                .filter(snapshot -> !snapshot.summary().containsKey(WAITING))
                .findFirst()
                .map(safe -> "Roll back to snapshot " + safe.snapshotId() + " instead")
                .orElse("Undo the rollback")
            + ", or continue without the records with --accept-skip");
  }

  private static boolean hasWaitingChanges(TableMetadata table) {
    return !new WaitingChanges(SnapshotRef.MAIN).files(table).isEmpty();
  }

  private static Map<String, String> stateOf(TableMetadata table) {
    Map<String, String> state = new TreeMap<>(table.properties().startingWith(PARTITION_PREFIX));
    state.putAll(table.properties().startingWith(Truncation.PREFIX));
    clearedColumns(table).forEach(state::remove);
    return state;
  }

  /** The names of the truncations that clear a column. */
  private static List<String> clearedColumns(TableMetadata table) {
    return Truncation.in(table.properties()).entrySet().stream()
        .filter(named -> named.getValue().clearedId() != null)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static Map<String, String> summary(Map<String, String> state, boolean isWaiting)
      throws IOException {
    String encoded = encode(state);
    return isWaiting ? Map.of(STATE, encoded, WAITING, "true") : Map.of(STATE, encoded);
  }

  /** Compressed, since the table's metadata repeats it for each snapshot and each partition. */
  private static String encode(Map<String, String> state) throws IOException {
    ObjectNode node = Json.object();
    state.forEach(node.putObject("properties")::put);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(node.toString().getBytes(UTF_8));
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private static Map<String, String> decode(Snapshot snapshot) {
    try (InputStream in =
        new GZIPInputStream(
            new ByteArrayInputStream(Base64.getDecoder().decode(snapshot.summary().get(STATE))))) {
      JsonNode node = Json.parse(new String(in.readAllBytes(), UTF_8));
      return Json.map(node, "properties", JsonNode::asText);
    } catch (IOException | IllegalArgumentException | FirnException e) {
      throw new FirnException(
          "'" + STATE + "' in the summary of snapshot " + snapshot.snapshotId() + " is damaged", e);
    }
  }
}
