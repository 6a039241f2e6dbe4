package dev.firn.internal.sink.commit;

import dev.firn.FirnException;
import dev.firn.internal.maintenance.clustering.ManifestClustering;
import dev.firn.internal.maintenance.compaction.CompactionPlanner;
import dev.firn.internal.maintenance.compaction.DeadDeletes;
import dev.firn.internal.maintenance.compaction.FileGroup;
import dev.firn.internal.maintenance.compaction.GroupRewriter;
import dev.firn.internal.maintenance.compaction.KnownDeletes;
import dev.firn.internal.maintenance.compaction.RewriteResult;
import dev.firn.internal.maintenance.compaction.Rewrites;
import dev.firn.internal.maintenance.compaction.UnreadableInputException;
import dev.firn.internal.maintenance.conversion.ConversionCommit;
import dev.firn.internal.maintenance.conversion.ConversionPlan;
import dev.firn.internal.maintenance.conversion.GroupConverter;
import dev.firn.internal.maintenance.expiry.PartitionRetention;
import dev.firn.internal.maintenance.expiry.Reachability;
import dev.firn.internal.maintenance.expiry.Retention;
import dev.firn.internal.maintenance.expiry.SnapshotExpiry;
import dev.firn.internal.maintenance.orphans.OrphanSearch;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.load.Table;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A round of the compaction job, of which several may run at once, and another engine's commits.
 */
final class SimulatedMaintenance {
  private final Simulation world;
  private final Model model;
  private final String name;
  private final Table table;
  private final KnownDeletes knownDeletes;
  private final Reachability reachability = new Reachability();

  private SimulatedMaintenance(Simulation world, Model model, String name, Table table) {
    this.world = world;
    this.model = model;
    this.name = name;
    this.table = table;
    knownDeletes = new KnownDeletes(table.storage());
  }

  static void runOnce(Simulation world, Model model, String name) throws IOException {
    UnreliableStorage storage = new UnreliableStorage(world, name);
    if (world.happens(5 * world.crashRate)) {
      world.scheduler.spawn(world.delay(), storage::kill);
    }
    try {
      new SimulatedMaintenance(world, model, name, world.open(model.name, storage)).run();
    } catch (FirnException | IOException e) {
      world.note(name, "fails with " + e.getClass().getSimpleName());
      // A rewrite in doubt whose snapshot has expired finds its own inputs gone.
      if (!Simulation.gaveUp(e) && !(e instanceof CommitUnknownException)) {
        throw e;
      }
    }
  }

  private void run() throws IOException {
    if (model instanceof AppendModel appends) {
      commitAsOthers(appends);
    } else if (world.happens(0.6)) {
      convert();
    }
    if (world.happens(0.6)) {
      compact();
    }
    note(DeadDeletes.drop(table, knownDeletes), "drops dead deletes");
    note(ManifestClustering.run(table, 2).replaced(), "clusters manifests");
    for (int round = world.random.nextInt(3); round > 0; round--) {
      Retention retention = new Retention(1 + world.random.nextInt(3), Duration.ZERO);
      note(
          SnapshotExpiry.run(table, retention, reachability, Instant.now()).snapshots(),
          "expires snapshots");
    }
    if (world.happens(0.5)) {
      List<String> orphans =
          OrphanSearch.find(table, reachability, Duration.ZERO, Instant.now()).orphans();
      table.storage().deleteQuietly(orphans);
      note(orphans.size(), "deletes orphans");
    }
  }

  private void commitAsOthers(AppendModel appends) throws IOException {
    if (world.happens(0.4)) {
      OtherEngine.append(table, appends.writeOld());
    }
    if (world.happens(0.4)) {
      // It matches no row, but the model follows whether it still applies to those before it.
      OtherEngine.deleteByEquality(table, appends.writeDelete(), Map.of());
    }
    if (world.happens(0.5)) {
      note(
          PartitionRetention.of(table.metadata(), Duration.ofDays(1), Instant.now())
              .orElseThrow()
              .run(table),
          "drops a partition");
    }
  }

  private void compact() throws IOException {
    List<RewriteResult> rewrites = new ArrayList<>();
    for (FileGroup group :
        CompactionPlanner.plan(
            table,
            knownDeletes,
            new CompactionPlanner.Options(true, false),
            file -> true,
            ConversionPlan.of(table, knownDeletes, Long.MAX_VALUE).cheaperToRewrite(),
            Instant.now())) {
      try {
        GroupRewriter.Result result =
            new GroupRewriter(table.storage(), table.metadata(), Model.RESOURCES)
                .rewrite(group.inputs(), group.reason());
        if (model instanceof AppendModel appends) {
          appends.rewritten(group.inputs(), result.outputs());
        }
        rewrites.add(new RewriteResult(group, result.outputs(), result.rowMap()));
      } catch (UnreadableInputException e) {
        requireCause(e);
      }
    }
    int committed = Rewrites.commit(table, rewrites).size();
    note(committed, "compacts");
    note(rewrites.size() - committed, "drops a rewrite");
  }

  private void convert() throws IOException {
    List<ConversionCommit.Part> parts = new ArrayList<>();
    for (FileGroup group :
        ConversionPlan.of(table, knownDeletes, Long.MAX_VALUE).groups(file -> true)) {
      try {
        parts.add(
            new ConversionCommit.Part(
                group,
                GroupConverter.convert(
                    table.storage(), table.metadata(), group.inputs(), 1 << 20)));
      } catch (UnreadableInputException e) {
        requireCause(e);
      }
    }
    note(ConversionCommit.commit(table, parts), "converts equality deletes");
  }

  private static void requireCause(UnreadableInputException e) {
    if (!Simulation.gaveUp(e) && !(e.getCause() instanceof NoSuchFileException)) {
      throw e;
    }
  }

  private void note(int count, String event) {
    if (count > 0) {
      world.note(name, event);
    }
  }
}
