package dev.firn.internal.data.upsert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.FirnException;
import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.commit.FileChanges;
import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.json.Json;
import dev.firn.internal.table.manifest.ManifestLists;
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
import java.util.LinkedHashMap;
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
 * has a copy. With that copy, changes that are read again get the same positions.
 *
 * <p>The copy is in the header of the snapshot's manifest list, since it grows with the partitions
 * and each metadata file repeats all summaries. The summary only says that there is one.
 */
public final class MirrorState {
  /** Starts the name of a partition's state. */
  public static final String PARTITION_PREFIX = "firn.ingest.source.";

  private static final String STATE = "firn.ingest.mirror-state";
  private static final String WAITING = "firn.ingest.key-change-waiting";

  private MirrorState() {}

  /**
   * Adds a snapshot that only moves a job's offsets in these topics. It has no copy unless the
   * table mirrors one of them, since another job may commit while a rollback has left the state
   * outdated.
   */
  public static Snapshot addEmptySnapshot(
      Attempt attempt, Map<String, String> summary, List<String> topics) throws IOException {
    TableMetadata table = attempt.result();
    FileChanges none = FileChanges.append(List.of());
    boolean isMirror =
        topics.stream()
            .anyMatch(
                topic ->
                    !table.properties().startingWith(PARTITION_PREFIX + topic + ".").isEmpty());
    return isMirror
        ? addWithState(attempt, SnapshotRef.MAIN, none, summary, hasWaitingChanges(table))
        : attempt.addSnapshot(SnapshotRef.MAIN, none, summary);
  }

  /** Has a copy only if the attempt changes the state, so that no other writer saves an old one. */
  static Snapshot addChanges(
      Attempt attempt,
      String branch,
      FileChanges changes,
      Map<String, String> summary,
      boolean leavesChangesWaiting)
      throws IOException {
    TableMetadata table = attempt.result();
    if (!stateOf(table).equals(stateOf(attempt.base()))) {
      requireWaitingChanges(table);
      return addWithState(attempt, branch, changes, summary, leavesChangesWaiting);
    }
    Map<String, String> all = new LinkedHashMap<>(summary);
    if (leavesChangesWaiting || !new WaitingChanges(branch).files(table).isEmpty()) {
      all.put(WAITING, String.valueOf(leavesChangesWaiting));
    }
    return attempt.addSnapshot(branch, changes, all);
  }

  /**
   * Any writer's commit replaces the file of the waiting changes. So a rollback can take them away
   * although it leaves all of the mirror's own commits.
   */
  public static void requireWaitingChanges(TableMetadata table) {
    if (table.properties().get(TableProperties.KEY_CHANGE_MAX_WAIT) > 0) {
      lostWaitingChanges(table)
          .ifPresent(
              cause -> {
                throw new FirnException(
                    "Refusing to write to %s: %s, or set '%s' to 0 for one commit to go on without it"
                        .formatted(
                            table.location(), cause, TableProperties.KEY_CHANGE_MAX_WAIT.key()));
              });
    }
  }

  /** For the commit that accepts a rollback of main, if the removed changes are read again. */
  public static void acceptReplay(Attempt attempt) throws IOException {
    TableMetadata table = attempt.result();
    Optional<String> cause = lostWaitingChanges(table);
    if (cause.isPresent()) {
      throw new FirnException(
          "Refusing to read the removed records of %s again: %s, or continue without the records with --accept-skip"
              .formatted(table.location(), cause.get()));
    }
    restore(attempt, savedState(attempt).orElseGet(() -> stateOf(table)));
  }

  /**
   * The same if they are skipped. The state then stays as it is, as the offsets do.
   *
   * @param readFurther the partitions whose offsets come from main instead, because it is on a fork
   *     that had read further. Each is a topic, a dot and a number
   */
  public static void acceptSkip(Attempt attempt, List<String> readFurther) throws IOException {
    Map<String, String> state = stateOf(attempt.result());
    Map<String, String> saved =
        readFurther.isEmpty() ? Map.of() : savedState(attempt).orElse(Map.of());
    for (String partition : readFurther) {
      for (String key : List.of(PARTITION_PREFIX + partition, Truncation.PREFIX + partition)) {
        Optional.ofNullable(saved.get(key)).ifPresent(value -> state.put(key, value));
      }
    }
    restore(attempt, state);
  }

  private static void restore(Attempt attempt, Map<String, String> kept) {
    TableMetadata table = attempt.result();
    Map<String, String> current = stateOf(table);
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
  private static Optional<Map<String, String>> savedState(Attempt attempt) throws IOException {
    List<Snapshot> ancestors = attempt.result().history().ancestors(SnapshotRef.MAIN);
    for (Snapshot snapshot : ancestors) {
      if (snapshot.summary().containsKey(STATE)) {
        return ManifestLists.header(attempt.storage(), snapshot, STATE)
            .map(encoded -> decode(encoded, snapshot));
      }
    }
    boolean reachesFirst = ancestors.stream().anyMatch(first -> first.sequenceNumber() == 1);
    return reachesFirst ? Optional.of(Map.of()) : Optional.empty();
  }

  /** The cause and a remedy, if changes were waiting as of main's head and are gone. */
  private static Optional<String> lostWaitingChanges(TableMetadata table) {
    List<Snapshot> ancestors = table.history().ancestors(SnapshotRef.MAIN);
    return ancestors.stream()
        .filter(last -> last.summary().containsKey(STATE) || last.summary().containsKey(WAITING))
        .findFirst()
        .filter(last -> isWaiting(last) && !hasWaitingChanges(table))
        .map(
            last ->
                "at snapshot "
                    + last.snapshotId()
                    + ", half of a primary key change was waiting for the other half, and a rollback"
                    + " has taken it away. "
                    + ancestors.stream()
                        .filter(safe -> safe.summary().containsKey(STATE) && !isWaiting(safe))
                        .findFirst()
                        .map(safe -> "Roll back to snapshot " + safe.snapshotId() + " instead")
                        .orElse("Undo the rollback"));
  }

  private static boolean isWaiting(Snapshot snapshot) {
    return Boolean.parseBoolean(snapshot.summary().get(WAITING));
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

  private static Snapshot addWithState(
      Attempt attempt,
      String branch,
      FileChanges changes,
      Map<String, String> summary,
      boolean isWaiting)
      throws IOException {
    Map<String, String> all = new LinkedHashMap<>(summary);
    all.put(STATE, "true");
    if (isWaiting) {
      all.put(WAITING, "true");
    }
    return attempt.addSnapshot(
        branch, changes, all, Map.of(STATE, encode(stateOf(attempt.result()))));
  }

  /** Compressed, since each query reads the manifest list. */
  private static String encode(Map<String, String> state) throws IOException {
    ObjectNode node = Json.object();
    state.forEach(node.putObject("properties")::put);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(node.toString().getBytes(UTF_8));
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  private static Map<String, String> decode(String encoded, Snapshot snapshot) {
    try (InputStream in =
        new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(encoded)))) {
      JsonNode node = Json.parse(new String(in.readAllBytes(), UTF_8));
      return Json.map(node, "properties", JsonNode::asText);
    } catch (IOException | IllegalArgumentException | FirnException e) {
      throw new FirnException(
          "'"
              + STATE
              + "' in the manifest list of snapshot "
              + snapshot.snapshotId()
              + " is damaged",
          e);
    }
  }
}
