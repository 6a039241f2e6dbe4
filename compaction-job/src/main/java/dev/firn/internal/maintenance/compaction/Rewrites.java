package dev.firn.internal.maintenance.compaction;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.data.write.OrphanAge;
import dev.firn.internal.table.catalog.CommitUnknownException;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.load.Table;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.storage.Storage;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits rewrites of separate groups of files as one snapshot. */
public final class Rewrites {
  private static final Logger LOG = LoggerFactory.getLogger(Rewrites.class);

  private Rewrites() {}

  /** Returns those that were committed. Those that other commits have overtaken are deleted. */
  public static List<RewriteResult> commit(Table table, List<RewriteResult> rewrites)
      throws IOException {
    List<RewriteResult> left = new ArrayList<>();
    for (RewriteResult rewrite : rewrites) {
      if (hasFreshOutputs(table.storage(), rewrite) && hasRowMap(table.storage(), rewrite)) {
        left.add(rewrite);
      } else {
        drop(
            table,
            rewrite,
            "its files are missing, or so old that orphan cleanup could delete them");
      }
    }
    while (!left.isEmpty()) {
      try {
        RewriteCommit replacement = new RewriteCommit(table, List.copyOf(left));
        CommitLoop.commitSoon(table, replacement);
        table.storage().deleteQuietly(replacement.unusedOutputs());
        break;
      } catch (RewriteCommit.StaleException e) {
        left.stream()
            .filter(e.reasons::containsKey)
            .forEach(rewrite -> drop(table, rewrite, requireNonNull(e.reasons.get(rewrite))));
        left.removeIf(e.reasons::containsKey);
      } catch (CommitUnknownException e) {
        throw e;
      } catch (IOException | RuntimeException e) {
        left.forEach(rewrite -> drop(table, rewrite, e.toString()));
        throw e;
      }
    }
    left.forEach(rewrite -> rewrite.rowMap().discard(table.storage()));
    return left;
  }

  private static boolean hasRowMap(Storage storage, RewriteResult rewrite) throws IOException {
    String location = rewrite.rowMap().location();
    return location == null || storage.stat(location).isPresent();
  }

  static boolean hasFreshOutputs(Storage storage, RewriteResult rewrite) throws IOException {
    Instant oldest = Instant.now().minus(OrphanAge.SAFE_TO_COMMIT);
    for (DataFile output : rewrite.outputs()) {
      if (storage
          .stat(output.location())
          .filter(file -> file.modified().isAfter(oldest))
          .isEmpty()) {
        return false;
      }
    }
    return true;
  }

  private static void drop(Table table, RewriteResult rewrite, String reason) {
    LOG.info("Dropped a rewrite of {}: {}", table, reason);
    table.storage().deleteQuietly(rewrite.outputs().stream().map(DataFile::location).toList());
    rewrite.rowMap().discard(table.storage());
  }
}
