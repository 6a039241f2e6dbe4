package dev.firn.internal.ingest.replay;

import dev.firn.internal.ingest.ledger.CommitGuard;
import dev.firn.internal.ingest.ledger.JobRecord;
import dev.firn.internal.ingest.message.Refusal;
import dev.firn.internal.table.commit.Attempt;
import dev.firn.internal.table.load.TableAddress;
import dev.firn.internal.table.metadata.TableMetadata;
import java.io.IOException;
import java.util.function.Predicate;

/** Stops a replay whose records a job may read again after a rollback. */
record ReplayGuard(TableAddress quarantine, ReplayClaim claim, CommitGuard next)
    implements CommitGuard {
  static void refuseRollback(TableMetadata table, String target, Predicate<String> isReplayed) {
    for (JobRecord job : JobRecord.list(table)) {
      if (job.isRolledBack()
          && job.positions().keySet().stream()
              .anyMatch(log -> !log.isReplay() && isReplayed.test(log.topic()))) {
        throw new Refusal(
            ("Refusing to replay into %s: it has been rolled back past a commit of the ingest job"
                    + " '%s', which may read the same records again. Start that job to see the"
                    + " recovery flags, and replay once it has accepted the rollback")
                .formatted(target, job.name()));
      }
    }
  }

  @Override
  public void check(Attempt attempt) throws IOException {
    refuseRollback(attempt.base(), claim.target(), claim.topics()::contains);
    if (!claim.isIn(quarantine.open().metadata())) {
      throw new Refusal(
          "The recovery from a rollback of "
              + claim.target()
              + " has ended this replay. Run it again");
    }
    next.check(attempt);
  }
}
