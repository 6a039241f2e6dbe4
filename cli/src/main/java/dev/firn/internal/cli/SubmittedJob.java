package dev.firn.internal.cli;

import java.util.Optional;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.JobListener;
import org.jspecify.annotations.Nullable;

/**
 * Catches the job that a statement submits on this thread. Flink's own way to wait, {@code
 * table.dml-sync}, loses the cause of a failure when the cluster has ended with its job.
 */
public final class SubmittedJob implements JobListener {
  private static final ThreadLocal<JobClient> LAST = new ThreadLocal<>();

  static Optional<JobClient> take() {
    Optional<JobClient> job = Optional.ofNullable(LAST.get());
    LAST.remove();
    return job;
  }

  @Override
  public void onJobSubmitted(@Nullable JobClient job, @Nullable Throwable failure) {
    LAST.set(job);
  }

  @Override
  public void onJobExecuted(@Nullable JobExecutionResult result, @Nullable Throwable failure) {}
}
