package dev.firn.testing.fuzz;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs calls under caps on what each allocates and on its CPU time. An honest call takes a few
 * megabytes and milliseconds, and a busy machine changes neither measure.
 */
public final class CappedThread implements AutoCloseable {
  private static final long MAX_ALLOCATED_BYTES = 64 << 20;
  private static final Duration MAX_CPU_TIME = Duration.ofSeconds(10);
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private final ExecutorService executor =
      Executors.newSingleThreadExecutor(
          work -> {
            Thread daemon = new Thread(work, "fuzzer");
            daemon.setDaemon(true);
            return daemon;
          });
  private final long threadId;
  private boolean stuck;

  public CappedThread() {
    threadId = CompletableFuture.supplyAsync(() -> Thread.currentThread().getId(), executor).join();
  }

  /** Throws an {@code AssertionError} if the call throws anything, or exceeds a cap. */
  public <T> T call(Callable<T> call) {
    long bytesBefore = THREADS.getThreadAllocatedBytes(threadId);
    T result = await(call);
    if (THREADS.getThreadAllocatedBytes(threadId) - bytesBefore > MAX_ALLOCATED_BYTES) {
      throw new AssertionError("More than " + (MAX_ALLOCATED_BYTES >> 20) + " MB were allocated");
    }
    return result;
  }

  /** Whether a call is still running, which Java has no way to stop. */
  boolean isStuck() {
    return stuck;
  }

  @Override
  public void close() {
    executor.shutdownNow();
  }

  private <T> T await(Callable<T> call) {
    long deadline = THREADS.getThreadCpuTime(threadId) + MAX_CPU_TIME.toNanos();
    Future<T> running = executor.submit(call);
    while (true) {
      try {
        return running.get(1, TimeUnit.SECONDS);
      } catch (TimeoutException e) {
        if (THREADS.getThreadCpuTime(threadId) > deadline) {
          stuck = true;
          e.setStackTrace(THREADS.getThreadInfo(threadId, Integer.MAX_VALUE).getStackTrace());
          throw new AssertionError("No end after " + MAX_CPU_TIME.toSeconds() + " CPU seconds", e);
        }
      } catch (ExecutionException e) {
        throw e.getCause() instanceof AssertionError failure
            ? failure
            : new AssertionError("An error that explains nothing", e.getCause());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IllegalStateException(e);
      }
    }
  }
}
