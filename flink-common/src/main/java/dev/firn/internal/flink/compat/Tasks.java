package dev.firn.internal.flink.compat;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.runtime.tasks.SourceOperatorStreamTask;

/** What a running operator can learn from the task around it, or tell it. */
public final class Tasks {
  private Tasks() {}

  public static Configuration jobConfiguration(AbstractStreamOperator<?> operator) {
    return operator.getContainingTask().getEnvironment().getJobConfiguration();
  }

  /** False in batch execution. */
  public static boolean isStreaming(AbstractStreamOperator<?> operator) {
    return operator.getContainingTask().getEnvironment().getJobType() == JobType.STREAMING;
  }

  /**
   * Whether the operator would be told if its job had been restored. Flink tells only the tasks
   * that get state. A source's position is such state, but a {@code SourceFunction} need have none,
   * and a savepoint may have none for a new source.
   */
  public static boolean isToldOfRestores(AbstractStreamOperator<?> operator) {
    return operator.getContainingTask() instanceof SourceOperatorStreamTask
        && !jobConfiguration(operator).contains(StateRecoveryOptions.SAVEPOINT_PATH);
  }

  /** Fails the task, from any thread. */
  public static void fail(AbstractStreamOperator<?> operator, String message, Throwable cause) {
    operator.getContainingTask().handleAsyncException(message, cause);
  }
}
