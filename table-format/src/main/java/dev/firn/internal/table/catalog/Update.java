package dev.firn.internal.table.catalog;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.metadata.History;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.metadata.Snapshot;
import dev.firn.internal.table.metadata.SnapshotRef;
import dev.firn.internal.table.metadata.SortOrder;
import dev.firn.internal.table.metadata.TableMetadata;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Schema;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** One step of a commit. */
public sealed interface Update {
  TableMetadata applyTo(TableMetadata metadata);

  /** Adds a snapshot that no ref points to yet. */
  record AddSnapshot(Snapshot snapshot) implements Update {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      History history = metadata.history();
      // A commit to another branch takes the sequence number without moving this one's ref.
      if (snapshot.sequenceNumber() <= history.lastSequenceNumber()
          || history.snapshots().containsKey(snapshot.snapshotId())) {
        throw new CommitConflictException(
            "Sequence number "
                + snapshot.sequenceNumber()
                + " or snapshot id "
                + snapshot.snapshotId()
                + " is taken");
      }
      Snapshot.RowIds rowIds = snapshot.rowIds();
      if (!Objects.equals(history.nextRowId(), rowIds == null ? null : rowIds.first())) {
        throw new CommitConflictException("The table's next row id is now " + history.nextRowId());
      }
      return metadata.withHistory(history.withSnapshot(snapshot));
    }
  }

  /**
   * Creates or moves a branch or tag.
   *
   * @param atMillis when, if that is later than the making of its snapshot
   */
  record SetRef(String name, SnapshotRef ref, long atMillis) implements Update {
    public SetRef(String name, SnapshotRef ref) {
      this(name, ref, 0);
    }

    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      Snapshot target =
          metadata
              .history()
              .snapshot(ref.snapshotId())
              .orElseThrow(
                  () ->
                      new CommitConflictException("Snapshot " + ref.snapshotId() + " has expired"));
      long timestamp =
          Math.max(atMillis, Math.max(target.timestampMillis(), metadata.lastUpdatedMillis()));
      return metadata.withHistory(metadata.history().withRef(name, ref, timestamp));
    }
  }

  /** Drops a branch or tag. */
  record RemoveRef(String name) implements Update {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      return metadata.withHistory(metadata.history().withoutRef(name));
    }
  }

  /** Expires snapshots that no ref points to. */
  record RemoveSnapshots(Set<Long> snapshotIds) implements Update {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      metadata
          .history()
          .refs()
          .forEach(
              (name, ref) -> {
                if (snapshotIds.contains(ref.snapshotId())) {
                  throw new CommitConflictException(
                      "Ref '" + name + "' now points to snapshot " + ref.snapshotId());
                }
              });
      return metadata.withoutSnapshots(snapshotIds);
    }
  }

  /** Adds or overwrites properties. */
  record SetProperties(Map<String, String> properties) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      return metadata.withProperties(metadata.properties().with(properties));
    }
  }

  /** Removes properties, where they are set. */
  record RemoveProperties(Set<String> keys) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      Map<String, String> kept = new HashMap<>(metadata.properties().asMap());
      kept.keySet().removeAll(keys);
      return metadata.withProperties(new TableProperties(kept));
    }
  }

  /** Makes a schema the current one. */
  record SetSchema(Schema schema, boolean isNew) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      return metadata.withLayout(metadata.layout().with(schema));
    }
  }

  /** Makes a spec the default. */
  record SetSpec(PartitionSpec spec, boolean isNew) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      // No requirement notices a spec that was added without becoming the default.
      if (metadata.layout().specs().stream()
          .anyMatch(other -> other.specId() == spec.specId() && !other.equals(spec))) {
        throw new CommitConflictException("Spec id " + spec.specId() + " is taken");
      }
      return metadata.withLayout(metadata.layout().with(spec));
    }
  }

  /** Adds a spec, and leaves the default as it is. */
  record AddSpec(PartitionSpec spec) implements Update {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      Layout added = new SetSpec(spec, true).applyTo(metadata).layout();
      return metadata.withLayout(added.withDefaultSpec(metadata.layout().defaultSpecId()));
    }
  }

  /** Makes a sort order the default. */
  record SetSortOrder(SortOrder order, boolean isNew) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      return metadata.withSortOrder(order);
    }
  }

  /** Raises the format version. */
  record UpgradeFormat(int version) implements Update, Serializable {
    @Override
    public TableMetadata applyTo(TableMetadata metadata) {
      return metadata.upgradedTo(version);
    }
  }
}
