package dev.firn.internal.source;

import dev.firn.FirnException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;

/**
 * Hands splits to readers as they ask, in the order of commit, and plans more in the background.
 */
final class TableEnumerator implements SplitEnumerator<FileSplit, EnumeratorState> {
  /** With this many splits waiting, planning more would only grow the state. */
  private static final int MAX_PENDING = 10_000;

  private final SplitEnumeratorContext<FileSplit> context;
  private final ReadPlan plan;
  private final String tableUuid;
  private final SplitPlanner planner;
  private final Deque<FileSplit> pending;
  private final Set<Integer> waitingReaders = new LinkedHashSet<>();

  // These two are written by the coordinator's thread, and read by the one that plans.
  private volatile Position position;
  private volatile boolean full;

  TableEnumerator(SplitEnumeratorContext<FileSplit> context, ReadPlan plan, EnumeratorState state) {
    this.context = context;
    this.plan = plan;
    tableUuid = state.tableUuid();
    planner = new SplitPlanner(plan, tableUuid);
    position = state.position();
    pending = new ArrayDeque<>(state.pending());
  }

  @Override
  public void start() {
    Duration interval = plan.monitorInterval();
    if (interval != null) {
      context.callAsync(this::planNext, this::accept, 0, interval.toMillis());
    } else if (!position.started()) {
      context.callAsync(this::planNext, this::accept);
    }
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String hostname) {
    waitingReaders.add(subtask);
    assign();
  }

  @Override
  public void addSplitsBack(List<FileSplit> splits, int subtask) {
    waitingReaders.remove(subtask);
    for (int i = splits.size() - 1; i >= 0; i--) {
      pending.addFirst(splits.get(i));
    }
    assign();
  }

  @Override
  public void addReader(int subtask) {}

  @Override
  public EnumeratorState snapshotState(long checkpointId) {
    return new EnumeratorState(tableUuid, position, List.copyOf(pending));
  }

  @Override
  public void close() {}

  private SplitPlanner.Step planNext() throws IOException {
    Position from = position;
    return full ? new SplitPlanner.Step(from, from, List.of()) : planner.next(from);
  }

  private void accept(SplitPlanner.Step step, @Nullable Throwable failure) {
    if (failure != null) {
      throw failure instanceof FirnException known
          ? known
          : new FirnException("Cannot plan a read of " + plan.address() + ": " + failure, failure);
    }
    // Planning can run again before its previous result has been accepted.
    if (step.from().equals(position)) {
      position = step.to();
      pending.addAll(step.splits());
      assign();
    }
  }

  private void assign() {
    waitingReaders.retainAll(context.registeredReaders().keySet());
    boolean complete = !plan.isStreaming() && position.started();
    for (Iterator<Integer> readers = waitingReaders.iterator();
        readers.hasNext() && (complete || !pending.isEmpty()); ) {
      int reader = readers.next();
      readers.remove();
      if (pending.isEmpty()) {
        context.signalNoMoreSplits(reader);
      } else {
        context.assignSplit(pending.removeFirst(), reader);
      }
    }
    full = pending.size() >= MAX_PENDING;
  }
}
